import { DEFAULT_CAPTURE } from '../adapters/config/sections/replay.js';
import { Recorder } from '../engine/sources/replay/recorder.js';
import { createReplaySource } from '../engine/sources/replay/source.js';
import type { Feature } from './feature.js';

const PRUNE_EVERY_MS = 600_000;

export const replayFeature: Feature = ({ config, store, desk, sources, upstreams, log }) => {
  const limits = config.capture ?? { ...DEFAULT_CAPTURE, enabled: !config.app };
  // With no revision, nothing says that stored captures are of today's build, so they last as long as the process.
  const scope = config.revision || desk.replica;
  const recorder = new Recorder(store, scope, limits, config.inject, log);
  sources.all.push(createReplaySource(recorder, upstreams.credentials.length > 0));
  if (limits.enabled) desk.observe((request) => recorder.note(request));

  const prune = (): void =>
    void recorder.prune().catch((error: unknown) => log.warn({ err: error }, 'old captures could not be dropped'));
  let pruning: NodeJS.Timeout | undefined;
  return {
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
