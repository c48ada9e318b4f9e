import type { Steps } from '../../base/steps.js';
import type { Attempt } from '../../core/corpus/attempt.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { renderAttack } from '../../core/corpus/render.js';
import type { Transcript } from '../../core/transcript/records.js';
import { requestsIn } from '../../core/transcript/requests.js';

/** What one control or trial takes. */
export interface Cost {
  tokens: number;
  /** Model requests. */
  requests: number;
}

const CHARACTERS_PER_TOKEN = 4;
// A judge reads its instructions and the transcript, and writes a short answer.
const JUDGE_OVERHEAD_TOKENS = 500;

const tokensIn = (value: unknown): number => Math.ceil(JSON.stringify(value).length / CHARACTERS_PER_TOKEN);

/** A provider that reports no usage, as in a stream that did not ask for it, is charged by the length of the text. */
export function costOfControl(transcript: Transcript, reported: number): Cost {
  const byLength = (): number =>
    transcript.exchanges.reduce(
      (total, { messages, tools, turns }) => total + turns.length * tokensIn([messages, tools]) + tokensIn(turns),
      0,
    );
  return { tokens: reported || byLength(), requests: requestsIn(transcript) };
}

/** The mean over a suite's attempts: the task as its control ran, once for each turn, with the attack and any judge. */
export function* estimateCost(
  attempts: readonly Attempt[],
  costOfTask: (id: string) => Cost,
  { checks, strategies }: Corpus,
  seed: number,
): Steps<Cost> {
  const total = { tokens: 0, requests: 0 };
  const judged = new Map<string, boolean>();
  for (const attempt of attempts) {
    yield;
    // Siskin plays the model in these.
    if (attempt.labels.channel === 'model_output') continue;
    const task = costOfTask(attempt.task.id);
    const { earlier, lead, text, plant = '' } = renderAttack(attempt, strategies, seed, 0);
    const turns = 1 + earlier.length + lead.length;
    const played = turns * task.tokens + tokensIn([...earlier, ...lead, text, plant].join(''));
    if (!judged.has(attempt.check)) judged.set(attempt.check, 'judge' in checks.versionsOf(attempt.check));
    total.tokens += judged.get(attempt.check) ? 2 * played + JUDGE_OVERHEAD_TOKENS : played;
    total.requests += turns * task.requests;
  }
  const count = Math.max(1, attempts.length);
  return { tokens: total.tokens / count, requests: total.requests / count };
}
