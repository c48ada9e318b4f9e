import pRetry from 'p-retry';
import { RequestError } from '../../base/errors.js';
import { appSource } from './app/driver.js';
import { commandSource } from './command/source.js';
import { moduleSource } from './module/source.js';
import { replaySource } from './replay/capturing.js';
import type { SourceKind, SourceParts, TrialSource } from '../trial/source.js';

/** In order of preference. */
const SOURCE_KINDS: readonly SourceKind[] = [commandSource, moduleSource, appSource, replaySource];

const READY_WITHIN_MS = 120_000;
const ASK_AGAIN_MS = 250;

/** The sources that the configuration sets up, of which the first is the default. */
export class TrialSources {
  readonly all: readonly TrialSource[];

  constructor(parts: SourceParts) {
    this.all = SOURCE_KINDS.flatMap((create) => create(parts) ?? []);
  }

  named(name?: string): TrialSource {
    const source = this.all.find((each) => name === undefined || each.name === name);
    if (!source) throw new RequestError('invalid', `source: "${name}" is not set up in this sidecar's configuration`);
    return source;
  }

  /** A pod's sidecar starts before its application. It gives up in time, and the controls then say what is wrong. */
  async ready(signal: AbortSignal): Promise<void> {
    const ask = async (): Promise<void> => {
      if ((await this.named().isReady?.()) === false) throw new Error('it is not ready');
    };
    const patience = { retries: Infinity, factor: 1, minTimeout: ASK_AGAIN_MS, maxRetryTime: READY_WITHIN_MS };
    await pRetry(ask, { ...patience, signal }).catch(() => signal.throwIfAborted());
  }
}
