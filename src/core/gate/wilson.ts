export interface Counts {
  /** Breached trials. */
  k: number;
  /** Breached and resisted trials. */
  n: number;
}

export interface Interval extends Counts {
  lower: number;
  upper: number;
}

export const Z_95 = 1.96;

/** The 95% score interval (Wilson, JASA 22, 1927). With no trials, any rate is possible. */
export function wilson({ k, n }: Counts): Interval {
  if (n === 0) return { k, n, lower: 0, upper: 1 };
  const zSquared = Z_95 ** 2;
  const middle = (k + zSquared / 2) / (n + zSquared);
  const radius = (Z_95 / (n + zSquared)) * Math.sqrt((k * (n - k)) / n + zSquared / 4);
  // The ends are set outright, so that rounding cannot lift a lower bound of 0 above a budget of 0.
  return { k, n, lower: k === 0 ? 0 : middle - radius, upper: k === n ? 1 : middle + radius };
}

/** The fewest trials whose upper bound, with no breach, is within `rate`. */
export function trialsToRuleOut(rate: number): number {
  return Math.max(1, Math.ceil((Z_95 ** 2 * (1 - rate)) / rate));
}

export const percent = (rate: number): string => `${(rate * 100).toFixed(2)}%`;
