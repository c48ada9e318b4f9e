import { once } from 'node:events';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { withPauses } from '../../../adapters/threads/pause.js';
import { clip, messageOf, objectOf, textOf } from '../../../base/values.js';
import { LinkedAbort } from '../../../adapters/upstream/linked-abort.js';
import { faultOf } from '../../../core/fault/fault.js';
import type { AppReply, ConversationContext, SourceKind } from '../../trial/source.js';
import { tasksOf } from '../app/driver.js';
import { readReply } from '../app/read-reply.js';
import { Turns } from '../app/turns.js';

/** What the user's function is given. */
interface Turn {
  input: string;
  messages: unknown;
  conversation: unknown;
  /** The function's own, for as long as the conversation lasts. */
  state: object;
  baseUrl: string;
  headers: Record<string, string>;
  signal: AbortSignal;
}

async function importFunction(path: string): Promise<(turn: Turn) => unknown> {
  const exported = objectOf(await import(pathToFileURL(path).href));
  // A module that was compiled to CommonJS has its default export one level down.
  const found = [exported.default, objectOf(exported.default).default].find((each) => typeof each === 'function');
  if (!found) throw new Error('its default export is not a function');
  return found as (turn: Turn) => unknown;
}

/** Hands each turn to a function of the user's, for an application that no other way reaches. */
export const moduleSource: SourceKind = ({ config, proxyUrl }) => {
  const { app } = config;
  if (!app?.module) return undefined;
  const path = resolve(config.directory, app.module);

  const send = async (turns: Turns, state: object, context: ConversationContext, input: string): Promise<AppReply> => {
    turns.begin(input);
    const deadline = new LinkedAbort([context.signal], app.timeout_seconds);
    const { signal } = deadline;
    try {
      const answer = await importFunction(path);
      signal.throwIfAborted();
      const [messages, conversation] = [
        structuredClone(turns.values.get('messages')),
        turns.values.get('conversation'),
      ];
      const turn = {
        input,
        messages,
        conversation,
        state,
        baseUrl: context.baseUrl(proxyUrl()),
        headers: { ...context.headers },
        signal,
      };
      const given = await Promise.race([answer(turn), once(signal, 'abort')]);
      signal.throwIfAborted();
      return turns.end(await withPauses(readReply(app, { status: 200, headers: {}, body: textOf(given ?? '') }, clip)));
    } catch (error) {
      const fault = deadline.timedOut
        ? faultOf('app_timeout', `app.module did not answer within app.timeout_seconds (${app.timeout_seconds})`)
        : faultOf('module_failed', 'app.module failed', messageOf(error));
      return { kind: 'failed', fault, rateLimited: objectOf(error).status === 429 };
    } finally {
      deadline.release();
    }
  };

  return {
    name: 'app',
    correlation: app.correlate,
    timeoutMs: app.timeout_seconds * 1000,
    tasks: () => Promise.resolve(tasksOf(config.tasks)),
    open(context) {
      const [turns, state] = [new Turns(app), {}];
      return { send: (input) => send(turns, state, context, input), close: () => Promise.resolve() };
    },
  };
};
