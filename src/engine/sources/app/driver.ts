import type { Dispatcher } from 'undici';
import type { Config } from '../../../adapters/config/schema.js';
import type { AppConfig } from '../../../adapters/config/sections/app.js';
import type { Task } from '../../../core/corpus/attempt.js';
import { taskOf } from '../../../core/corpus/expand.js';
import { AppClient } from './client.js';
import { AppConversation } from './conversation.js';
import { listeningProbe } from './listening.js';
import { SharedLogin } from './login.js';
import type { SourceKind, TrialSource } from '../../trial/source.js';

export const appSource: SourceKind = ({ config: { app, tasks }, agent, log }) =>
  app?.url
    ? createAppSource(app, tasksOf(tasks), agent, (reason) => log.warn({ reason }, 'a teardown request failed'))
    : undefined;

export const tasksOf = (tasks: Config['tasks']): Task[] => tasks.map(({ input, expect }) => taskOf(input, expect));

/** Sends tasks to the application's HTTP endpoint. A teardown that fails changes no outcome, so it is only reported. */
export function createAppSource(
  app: AppConfig,
  tasks: Task[],
  agent: Dispatcher,
  onTeardownFault: (reason: string) => void,
): TrialSource {
  const login = new SharedLogin(app, agent);
  return {
    name: 'app',
    correlation: app.correlate,
    timeoutMs: app.timeout_seconds * 1000,
    tasks: () => Promise.resolve(tasks),
    isReady: listeningProbe(app.url),
    open: (context) =>
      new AppConversation({ app, login, context, onTeardownFault, client: new AppClient(app, agent, context.headers) }),
  };
}
