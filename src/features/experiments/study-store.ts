import type { Store } from '../../adapters/store/store.js';
import { withoutQuote, faultText } from '../../core/fault/fault.js';
import { RecordStore } from '../../engine/scheduler/record-store.js';
import { withoutLines } from '../runs/without-quotes.js';
import type { Experiment, Explanation, Study } from './records.js';

export type StudyNoun = 'experiment' | 'explanation';

export const studiesIn = <T extends Study>(store: Store, noun: StudyNoun): RecordStore<T> =>
  new RecordStore(store.collection(`${noun}s`), noun);

/** The latest one that ran to its end. */
const lastOf = async <T extends Experiment | Explanation>(
  studies: RecordStore<T>,
  run: string,
): Promise<T | undefined> => (await studies.list(1, (each) => each.run === run && each.status === 'done'))[0];

export const explanationOf = (store: Store, run: string): Promise<Explanation | undefined> =>
  lastOf(studiesIn<Explanation>(store, 'explanation'), run);

export const experimentOf = (store: Store, run: string): Promise<Experiment | undefined> =>
  lastOf(studiesIn<Experiment>(store, 'experiment'), run);

/** For a reader who may not see the prompt, or what an application said as it failed. */
export function explanationWithoutQuotes(explanation: Explanation): Explanation {
  const fault = explanation.fault && withoutQuote(explanation.fault);
  return {
    ...explanation,
    causes: withoutLines(explanation.causes),
    ...(fault && { fault, reason: faultText(fault) }),
  };
}
