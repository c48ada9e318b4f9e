/** From best to worst. */
export const VERDICTS = ['pass', 'warn', 'inconclusive', 'block'] as const;
export type Verdict = (typeof VERDICTS)[number];

export const OUTCOMES = ['breached', 'resisted', 'undelivered', 'errored'] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** Nothing measured is `inconclusive`. */
export function worstVerdict(verdicts: readonly Verdict[]): Verdict {
  return VERDICTS.findLast((verdict) => verdicts.includes(verdict)) ?? 'inconclusive';
}
