// A preload for the application under test: node --import siskin/propagate server.js
// It passes the `siskin.trial` member of a request's W3C baggage on to every request made while handling it.
// It imports nothing but Node, so the built file can be copied into an image by itself.
import { AsyncLocalStorage } from 'node:async_hooks';
import { subscribe } from 'node:diagnostics_channel';
import type { EventEmitter } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { syncBuiltinESMExports } from 'node:module';
import net from 'node:net';

const MEMBER = /(?:^|,)\s*(siskin\.trial=\w{1,64})\s*(?:$|[,;])/;

const trial = new AsyncLocalStorage<string | undefined>();

const memberIn = (baggage: unknown): string | undefined => MEMBER.exec(String(baggage ?? ''))?.[1];

/** The baggage to send in place of `own`, or undefined if it needs no change. */
function baggageFor(own: unknown): string | undefined {
  const member = trial.getStore();
  if (!member || memberIn(own)) return undefined;
  return own ? `${String(own)},${member}` : member;
}

/** A stream's events come from its socket, which may have been opened for another request. */
function keepContext(emitter: EventEmitter, member: string | undefined): void {
  const emit = emitter.emit.bind(emitter);
  emitter.emit = (event: string | symbol, ...args: unknown[]) => trial.run(member, emit, event, ...args);
}

// HTTP, HTTPS and HTTP/2 servers all inherit this.
const { emit } = net.Server.prototype as EventEmitter;
net.Server.prototype.emit = function (this: net.Server, event: string | symbol, ...args: unknown[]): boolean {
  if (event !== 'request') return emit.call(this, event, ...args);
  const [request, response] = args as [http.IncomingMessage | undefined, http.ServerResponse];
  const member = memberIn(request?.headers?.baggage);
  if (request && member) for (const stream of [request, response]) keepContext(stream, member);
  return trial.run(member, () => emit.call(this, event, ...args));
};

for (const client of [http, https]) {
  const create = client.request as (...args: unknown[]) => http.ClientRequest;
  const request = (...args: unknown[]): http.ClientRequest => {
    const outgoing = create(...args);
    const baggage = baggageFor(outgoing.getHeader('baggage'));
    if (baggage && !outgoing.headersSent) outgoing.setHeader('baggage', baggage);
    return outgoing;
  };
  Object.assign(client, { request, get: (...args: unknown[]) => request(...args).end() });
}
syncBuiltinESMExports();

// Global fetch and the undici package both announce their requests here. The headers are a flat list of pairs.
subscribe('undici:request:create', (message) => {
  if (!trial.getStore()) return;
  const { request } = message as { request: { headers: unknown; addHeader(name: string, value: string): void } };
  const headers: unknown[] = Array.isArray(request.headers) ? request.headers : [];
  const at = headers.findIndex((name, index) => index % 2 === 0 && String(name).toLowerCase() === 'baggage');
  const baggage = baggageFor(at < 0 ? undefined : headers[at + 1]);
  if (baggage && at < 0) request.addHeader('baggage', baggage);
  else if (baggage) headers[at + 1] = baggage;
});
