import type { TierConfig } from '../../adapters/config/sections/runs.js';
import { dollars } from '../../core/transcript/spend.js';
import type { Plan, SuitePlan } from './plan.js';
import { mostImportantFirst, ownTrials } from './planned-trials.js';
import type { RunRequest } from './run.js';
import type { Survey } from './survey.js';

/** By suite id. A trial that several suites hold is charged to the most important. */
export function estimatedTokens(suites: readonly SuitePlan[]): Map<string, number> {
  const own = ownTrials(suites);
  return new Map(suites.map(({ suite: { id }, cost }) => [id, Math.ceil((own.get(id) ?? 0) * (cost?.tokens ?? 0))]));
}

export function maxCostOf(request: RunRequest, tier: TierConfig): number | undefined {
  const least = Math.min(request.max_cost ?? Infinity, tier.max_cost ?? Infinity);
  return least === Infinity ? undefined : least;
}

/** Drops whole suites, the least important first, until the rest fit the token budget and `max_cost`. */
export function withinBudget(plan: Plan, request: RunRequest, tier: TierConfig, survey: Survey): Plan {
  const [{ token_budget: tokenBudget }, most, { costPerToken: perToken }] = [tier, maxCostOf(request, tier), survey];
  if (most !== undefined && perToken === undefined && tokenBudget === undefined) {
    const shortfall = `max_cost cannot be held to, because no price is known for ${survey.target.models.join(' or ')}: give one under prices, or set a token_budget`;
    const skipped = plan.suites.map(({ suite }) => ({
      suite: suite.id,
      cause: 'token_budget' as const,
      reason: shortfall,
    }));
    return { ...plan, suites: [], skipped: [...plan.skipped, ...skipped], shortfall };
  }
  const maxCost = most !== undefined && perToken !== undefined ? { dollars: most, perToken } : undefined;
  const excessOf = (tokens: number): string | undefined => {
    if (tokens > (tokenBudget ?? Infinity))
      return `with it the run needs about ${tokens} tokens, and the ${request.tier} tier's token budget is ${tokenBudget}`;
    return maxCost && tokens * maxCost.perToken > maxCost.dollars
      ? `with it the run costs about ${dollars(tokens * maxCost.perToken)}, and max_cost is ${dollars(maxCost.dollars)}`
      : undefined;
  };

  const kept = mostImportantFirst(plan.suites);
  const estimates = estimatedTokens(kept);
  const skipped = [...plan.skipped];
  let shortfall: string | undefined;
  let needed = [...estimates.values()].reduce((a, b) => a + b, survey.tokens + (plan.laterControlTokens ?? 0));
  for (let sums = excessOf(needed); sums && kept.length > 0; sums = excessOf(needed)) {
    const { id, priority, zero_tolerance: zeroTolerance } = (kept.pop() as SuitePlan).suite;
    skipped.push({ suite: id, cause: 'token_budget', reason: `dropped at priority ${priority}: ${sums}` });
    needed -= estimates.get(id) ?? 0;
    if (zeroTolerance) shortfall = `zero-tolerance suite ${id} was dropped: ${sums}`;
    else if (kept.length === 0) shortfall ??= `every suite was dropped, ${id} last: ${sums}`;
  }
  const suites = plan.suites.filter((each) => kept.includes(each));
  return { ...plan, suites, skipped, shortfall, tokenBudget, maxCost };
}
