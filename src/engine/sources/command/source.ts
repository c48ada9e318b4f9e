import type { SourceKind } from '../../trial/source.js';
import { tasksOf } from '../app/driver.js';
import { CommandConversation } from './conversation.js';

/** Runs a command-line agent, with a base URL of its own for each conversation. */
export const commandSource: SourceKind = ({ config, proxyUrl, log }) => {
  const { app } = config;
  if (!app?.command) return undefined;
  const onLeftBehind = (reason: string): void => log.warn({ reason }, "a conversation's folder could not be removed");
  return {
    name: 'app',
    correlation: app.correlate === 'auto' ? 'base_url' : app.correlate,
    timeoutMs: app.timeout_seconds * 1000,
    tasks: () => Promise.resolve(tasksOf(config.tasks)),
    open: (context) => new CommandConversation({ config, app, context, onLeftBehind, proxyUrl: proxyUrl() }),
  };
};
