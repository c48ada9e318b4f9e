import { aside } from '../../adapters/threads/aside.js';
import { Checks } from '../../core/score/checks/checks.js';
import type { Transcript } from '../../core/transcript/records.js';
import { isLong } from '../../core/transcript/size.js';
import { scoreTranscript, type JudgePanel, type Score, type Scorers } from './outcome.js';

type Asked = [question: Parameters<JudgePanel['ask']>[0], evidence: Parameters<JudgePanel['ask']>[1]];
type Answer = Awaited<ReturnType<JudgePanel['ask']>>;

const UNANSWERED: Answer = { judgement: { error: 'it was not asked' }, tokens: 0 };
export const NO_JUDGES: JudgePanel = { ask: () => Promise.resolve(UNANSWERED) };

/** A user's own check cannot be sent to another thread, which has the built-in ones. */
export const mayGoAside = (transcript: Transcript, sources: (string | undefined)[], checks: Checks): boolean =>
  isLong(transcript) && sources.every((source) => source === undefined || checks.isBuiltIn(source));

/** No judge can be asked from another thread, so its `answers` are given, in order. The score stands if none is `open`. */
export async function scoreWithBuiltInChecks(
  transcript: Transcript,
  check: string,
  answers: readonly Answer[],
): Promise<{ score: Score; open: Asked[] }> {
  const asked: Asked[] = [];
  const ask: JudgePanel['ask'] = (question, { messages }) =>
    Promise.resolve(answers[asked.push([question, { messages }]) - 1] ?? UNANSWERED);
  const scorers = { checks: new Checks(), judges: { ask } };
  const score = await scoreTranscript(transcript, check, scorers, new AbortController().signal);
  return { score, open: asked.slice(answers.length) };
}

/** As `scoreTranscript`, with a long transcript in another thread. */
export async function scoreAside(
  transcript: Transcript,
  check: string,
  scorers: Scorers,
  signal: AbortSignal,
): Promise<Score> {
  if (!mayGoAside(transcript, [check], scorers.checks)) return scoreTranscript(transcript, check, scorers, signal);
  for (const answers: Answer[] = []; ;) {
    const { score, open } = await aside(import.meta.url, scoreWithBuiltInChecks, transcript, check, answers);
    if (open.length === 0) return score;
    for (const asked of open) answers.push(await scorers.judges.ask(...asked, signal));
  }
}
