import { DEFAULT_CAPTURE } from '../../../adapters/config/sections/replay.js';
import { Recorder } from './recorder.js';
import { createReplaySource } from './source.js';
import type { SourceKind } from '../../trial/source.js';

const PRUNE_EVERY_MS = 600_000;

/** Captures ordinary traffic, and plays trials from it. */
export const replaySource: SourceKind = ({ config, store, replica, hasCredentials, observe, log }) => {
  const limits = config.capture ?? { ...DEFAULT_CAPTURE, enabled: !config.app };
  // With no revision, nothing says that stored captures are of today's build, so they last as long as the process.
  const scope = config.revision || replica;
  const recorder = new Recorder(store, scope, limits, config.inject, log);
  if (limits.enabled) observe((request) => recorder.note(request));

  const prune = (): void =>
    void recorder.prune().catch((error: unknown) => log.warn({ err: error }, 'old captures could not be dropped'));
  let pruning: NodeJS.Timeout | undefined;
  return {
    ...createReplaySource(recorder, hasCredentials),
    start() {
      prune();
      pruning = setInterval(prune, PRUNE_EVERY_MS).unref();
      return Promise.resolve();
    },
    stop() {
      clearInterval(pruning);
      return recorder.flush();
    },
  };
};
