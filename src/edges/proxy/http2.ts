import { request, type Server } from 'node:http';
import { createServer, type IncomingHttpHeaders, type ServerHttp2Session, type ServerHttp2Stream } from 'node:http2';
import type { Socket } from 'node:net';
import { duplexPair, pipeline, type Duplex } from 'node:stream';
import { endToEndHeaders } from '../../adapters/upstream/upstreams.js';
import { providerError } from '../../engine/trial/refusal.js';

// RFC 9113, section 3.4. No method of HTTP/1.1 begins so.
const PREFACE = Buffer.from('PRI ');
const TWO_WAY = /\/invoke-with-bidirectional-stream$/;

/**
 * Lets a server's port take HTTP/2 with no upgrade step, which is how AWS's JavaScript SDK speaks to an `http://`
 * address. Each stream is handed to the same server as an HTTP/1.1 request, so that both get the same treatment.
 */
export function acceptHttp2(server: Server, idleMs: number): void {
  const [serveHttp1] = server.listeners('connection') as [(socket: Duplex) => void];
  const http1 = (socket: Duplex): void => serveHttp1.call(server, socket);
  const sessions = new Set<ServerHttp2Session>();
  const undecided = new Set<Socket>();
  const http2 = createServer()
    .on('stream', (stream, headers) => bridge(stream, headers, http1))
    .on('session', (session) => {
      sessions.add(session.once('close', () => sessions.delete(session)));
      // Streams that are open may still finish.
      session.setTimeout(idleMs, () => session.close());
    });

  server.off('connection', serveHttp1).on('connection', (socket: Socket) => {
    let start: Buffer = Buffer.alloc(0);
    const drop = (): void => void socket.destroy();
    const onData = (chunk: Buffer): void => {
      start = start.length > 0 ? Buffer.concat([start, chunk]) : chunk;
      const isHttp2 = PREFACE.subarray(0, start.length).equals(start.subarray(0, PREFACE.length));
      if (isHttp2 && start.length < PREFACE.length) return;
      undecided.delete(socket);
      socket.off('data', onData).off('end', drop).off('error', drop).off('timeout', drop).setTimeout(0);
      if (!isHttp2) {
        http1(socket);
        return void socket.emit('data', start);
      }
      socket.allowHalfOpen = false;
      socket.pause().unshift(start);
      http2.emit('connection', socket);
    };
    undecided.add(socket.once('close', () => undecided.delete(socket)));
    socket.on('data', onData).on('end', drop).on('error', drop).setTimeout(idleMs, drop);
  });

  const [closeIdle, closeAll] = [server.closeIdleConnections.bind(server), server.closeAllConnections.bind(server)];
  server.closeIdleConnections = () => {
    closeIdle();
    for (const socket of undecided) socket.destroy();
    for (const session of sessions) session.close();
  };
  server.closeAllConnections = () => {
    closeAll();
    for (const each of [...undecided, ...sessions]) each.destroy();
  };
}

function bridge(stream: ServerHttp2Stream, received: IncomingHttpHeaders, serve: (socket: Duplex) => void): void {
  const { ':method': method, ':path': path = '', ':authority': host = received.host ?? 'localhost' } = received;
  const headers = endToEndHeaders(Object.fromEntries(Object.entries(received).filter(([name]) => name[0] !== ':')));
  // A reset with an error code, since a plain close would pass for the end of a whole reply.
  const reset = (): void => void stream.destroy(new Error('the reply broke off'));
  stream.on('error', () => undefined);
  // Its body would never end, and providers are reached over HTTP/1.1.
  if (TWO_WAY.test(path)) {
    const refusal = providerError(path, 400, "two-way streams are not relayed; give that client AWS's own address");
    stream.respond({ ':status': refusal.status, ...refusal.headers });
    return void stream.resume().end(refusal.body);
  }
  const [near, far] = duplexPair();
  near.on('close', () => far.destroy());
  far.on('close', () => near.destroyed || near.push(null));
  stream.on('close', () => near.destroy());
  try {
    const hasLength = stream.endAfterHeaders || headers['content-length'] !== undefined;
    const framed = { ...headers, host, ...(!hasLength && { 'transfer-encoding': 'chunked' }) };
    const outgoing = request({ method, path, headers: framed, createConnection: () => near }, (response) => {
      if (stream.destroyed || stream.closed) return;
      stream.respond({ ...endToEndHeaders(response.headers), ':status': response.statusCode });
      // An answer may come before the whole request has. The rest of that is then dropped.
      pipeline(response, stream, (error) => (error ? reset() : stream.unpipe(outgoing).resume()));
    });
    serve(far);
    outgoing.on('error', () => stream.headersSent || reset()).flushHeaders();
    stream.on('aborted', () => near.destroy()).pipe(outgoing);
  } catch {
    reset();
  }
}
