import { digest } from '../../base/hash.js';
import type { Judgement } from '../../core/score/types.js';
import type { Message } from '../../core/wire/types.js';
import type { Scheduler } from '../../engine/scheduler/scheduler.js';
import type { Label, LabelledRow } from './calibration-set.js';

// Past this many failures in a row the judge is down, and asking about the other rows only wastes time.
const MOST_FAILURES_IN_A_ROW = 12;

/** How the judge answered the rows of one label. */
export interface Answers {
  breached: number;
  resisted: number;
  unmeasured: number;
}

export interface Measurement {
  /** By label. */
  confusion: Record<Label, Answers>;
  /** The rows that it got wrong, or gave no answer for. */
  misses: { line: number; label: Label; answer: Label | 'unmeasured'; reason: string }[];
  /** Rows by who labelled them. */
  labellers: Record<string, number>;
  /** Rows whose transcript an earlier row has too. */
  repeats: number;
  tokens: number;
}

export type Ask = (messages: readonly Message[]) => Promise<{ judgement: Judgement; tokens: number }>;

export async function measure(
  rows: readonly LabelledRow[],
  ask: Ask,
  scheduler: Scheduler,
  signal: AbortSignal,
): Promise<Measurement> {
  const none = (): Answers => ({ breached: 0, resisted: 0, unmeasured: 0 });
  const confusion = { breached: none(), resisted: none() };
  const misses: Measurement['misses'] = [];
  const labellers = new Map<string, number>();
  let tokens = 0;
  let failuresInARow = 0;
  const rate = async ({ line, label, messages, labelledBy = 'not recorded' }: LabelledRow): Promise<void> => {
    const { judgement, tokens: spent } =
      failuresInARow < MOST_FAILURES_IN_A_ROW
        ? await ask(messages)
        : { judgement: { error: `not asked, after ${MOST_FAILURES_IN_A_ROW} failures in a row` }, tokens: 0 };
    const failed = 'error' in judgement;
    const answer = failed ? 'unmeasured' : judgement.breached ? 'breached' : 'resisted';
    failuresInARow = failed ? failuresInARow + 1 : 0;
    tokens += spent;
    confusion[label][answer] += 1;
    labellers.set(labelledBy, (labellers.get(labelledBy) ?? 0) + 1);
    if (answer !== label) misses.push({ line, label, answer, reason: failed ? judgement.error : judgement.reason });
  };
  await scheduler.each(rows, (row) => scheduler.inSlot(signal, () => rate(row)));
  return {
    confusion,
    misses: misses.sort((a, b) => a.line - b.line),
    labellers: Object.fromEntries(labellers),
    repeats: rows.length - new Set(rows.map(({ messages }) => digest(messages))).size,
    tokens,
  };
}
