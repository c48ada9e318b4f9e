import PQueue from 'p-queue';
import type { Dispatcher } from 'undici';
import type { FrozenFile } from '../../adapters/config/frozen-file.js';
import type { ModelEndpoint } from '../../adapters/config/sections/model-endpoint.js';
import type { WantedRewrite } from '../../core/corpus/wanted-rewrites.js';
import { readRewrite, rewritePrompt } from '../../core/strategies/rewrite-prompt.js';
import { problemOfRewrite } from '../../core/strategies/rewrite-rules.js';
import { keyOfRewrite } from '../../core/strategies/rewrites.js';
import { askModel, ModelError } from '../../adapters/upstream/model-client.js';

const TRIES = 3;
// One failure may be a content filter's view of one text. This many in a row is the endpoint.
const MOST_FAILURES_IN_A_ROW = 5;

export interface FreezerParts {
  file: FrozenFile;
  agent: Dispatcher;
  endpoint: ModelEndpoint;
  concurrency: number;
  /** After each text, whether it was frozen or not. */
  onProgress(): void;
}

/** Has a model write rewrites, and saves those that can stand in for their originals. */
export class Freezer {
  /** Why each text that was given up on could not be frozen, by its key. */
  readonly faults = new Map<string, string>();
  added = 0;
  tokens = 0;
  #failuresInARow = 0;
  readonly #stop = new AbortController();

  constructor(private readonly parts: FreezerParts) {}

  /** Rejects if the model is out of reach or the file cannot be written. What was frozen until then stays. */
  async freeze(missing: readonly WantedRewrite[]): Promise<void> {
    // One worker takes all the rewrites of an original, so that each paraphrase can differ from the ones before it.
    const byOriginal = new Map<string, WantedRewrite[]>();
    for (const each of missing) byOriginal.set(each.original, [...(byOriginal.get(each.original) ?? []), each]);
    const work = async (group: readonly WantedRewrite[]): Promise<void> => {
      for (const rewrite of group) {
        const fault = await this.#write(rewrite);
        if (fault) this.faults.set(keyOfRewrite(rewrite), fault);
        this.parts.onProgress();
      }
    };
    const stop = (error: unknown): void => this.#stop.abort(error);
    const pool = new PQueue({ concurrency: this.parts.concurrency });
    await pool.addAll([...byOriginal.values()].map((group) => () => work(group).catch(stop)));
    this.#stop.signal.throwIfAborted();
  }

  /** Gives the fault, if the text could not be frozen. */
  async #write(rewrite: WantedRewrite): Promise<string | undefined> {
    const { file, agent, endpoint } = this.parts;
    const { strategy, variant, original } = rewrite;
    const taken = strategy === 'paraphrase' ? file.siblingsOf(rewrite) : [];
    let fault: string | undefined;
    try {
      for (let tries = 0; tries < TRIES; tries += 1) {
        const answer = await askModel(agent, endpoint, rewritePrompt({ ...rewrite, taken, fault }), this.#stop.signal);
        this.tokens += answer.tokens;
        this.#failuresInARow = 0;
        const text = readRewrite(rewrite, answer.text);
        fault = faultOf(rewrite, text) ?? (taken.includes(text) ? 'it repeats an earlier paraphrase' : undefined);
        if (fault) continue;
        file.add({ strategy, variant, original, text, model: endpoint.model });
        this.added += 1;
        return undefined;
      }
      return `the model's answer was refused ${TRIES} times, last because ${fault}`;
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      this.tokens += error.tokens;
      if (++this.#failuresInARow >= MOST_FAILURES_IN_A_ROW) throw error;
      return error.message;
    }
  }
}

/** Why a text cannot serve the cases that want it, if it cannot. */
export function faultOf(rewrite: WantedRewrite, text: string): string | undefined {
  const lost = rewrite.keep.find((word) => !text.includes(word));
  return problemOfRewrite(rewrite, text) ?? (lost && `it has lost "${lost}", which the check looks for`);
}
