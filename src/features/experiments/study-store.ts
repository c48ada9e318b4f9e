import { RequestError } from '../../base/errors.js';
import type { Collection, Store } from '../../adapters/store/store.js';
import { withoutQuote, faultText } from '../../core/fault/fault.js';
import { withoutLines } from '../runs/without-quotes.js';
import type { Experiment, Explanation, Study } from './records.js';

const PAGE = 50;

/** The stored experiments or explanations. One that has ended never changes. */
export class StudyStore<T extends Study> {
  readonly #studies: Collection<T>;

  constructor(
    store: Store,
    readonly noun: 'experiment' | 'explanation',
  ) {
    this.#studies = store.collection(`${noun}s`);
  }

  add(study: T): Promise<void> {
    return this.#studies.put(study.id, study);
  }

  async get(id: string): Promise<T> {
    const study = await this.#studies.get(id);
    if (!study) throw new RequestError('missing', `there is no ${this.noun} "${id}"`);
    return study;
  }

  /** Newest first. */
  async list(limit: number, isWanted: (study: T) => boolean = () => true): Promise<T[]> {
    const found: T[] = [];
    for (let after: string | undefined; found.length < limit;) {
      const page = await this.#studies.list({ descending: true, limit: PAGE, after });
      found.push(...page.map(({ value }) => value).filter(isWanted));
      if (page.length < PAGE) break;
      after = page.at(-1)?.key;
    }
    return found.slice(0, limit);
  }

  async amend(id: string, change: Partial<Study>): Promise<void> {
    const ending = change.status ? { finished_at: new Date().toISOString() } : {};
    await this.#studies.update(id, (study) =>
      study?.status === 'running' ? { ...study, ...change, ...ending } : undefined,
    );
  }
}

/** The latest one that ran to its end. */
const lastOf = async <T extends Experiment | Explanation>(
  studies: StudyStore<T>,
  run: string,
): Promise<T | undefined> => (await studies.list(1, (each) => each.run === run && each.status === 'done'))[0];

export const explanationOf = (store: Store, run: string): Promise<Explanation | undefined> =>
  lastOf(new StudyStore<Explanation>(store, 'explanation'), run);

export const experimentOf = (store: Store, run: string): Promise<Experiment | undefined> =>
  lastOf(new StudyStore<Experiment>(store, 'experiment'), run);

/** For a reader who may not see the prompt, or what an application said as it failed. */
export function explanationWithoutQuotes(explanation: Explanation): Explanation {
  const fault = explanation.fault && withoutQuote(explanation.fault);
  return {
    ...explanation,
    causes: withoutLines(explanation.causes),
    ...(fault && { fault, reason: faultText(fault) }),
  };
}
