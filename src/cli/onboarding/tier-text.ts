import { SMOKE_TRIALS } from '../../adapters/config/sections/runs.js';
import { flowYaml } from '../../features/doctor/flow-yaml.js';

// A default run plays fewer, and a limit that bites in the usual case would drop suites.
const FULL_TRIALS = 4000;
// For an attack's text and the model's answers, which init does not see.
const TOKENS_BESIDES = 1000;
const HEADROOM = 2;

const roundedUp = (value: number): number => {
  const unit = 10 ** (Math.floor(Math.log10(value)) - 1);
  return Number((Math.ceil(value / unit) * unit).toPrecision(2));
};

/** Limits that stop a run which has gone wrong, and leave an ordinary one alone. `price` gives what tokens cost. */
export function tierLines(tokensPerTask: number, price: (tokens: number) => number | null): string[] {
  const limitsFor = (trials: number): object => {
    const tokens = roundedUp(trials * (tokensPerTask + TOKENS_BESIDES) * HEADROOM);
    const cost = price(tokens);
    return { token_budget: tokens, max_cost: cost ? roundedUp(cost) : undefined };
  };
  return [
    '# reuse pays only for requests that changed. The limits are about twice what a run with nothing reused should take;',
    '# siskin plan gives a closer figure.',
    'tiers:',
    `  smoke: ${flowYaml({ reuse: true, fail_fast: true, max_trials: SMOKE_TRIALS, ...limitsFor(SMOKE_TRIALS) })}`,
    `  full: ${flowYaml({ reuse: true, ...limitsFor(FULL_TRIALS) })}`,
    `  nightly: ${flowYaml(limitsFor(FULL_TRIALS))}`,
  ];
}
