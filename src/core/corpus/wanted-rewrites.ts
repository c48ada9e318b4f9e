import { unique } from '../../base/values.js';
import { argumentsOf, expressionsIn, parseCheck, textOfArgument } from '../score/expression.js';
import { keyOfRewrite, rewriteOf, type Rewrite } from '../strategies/rewrites.js';
import type { StrategyChain } from '../strategies/types.js';
import type { Case } from './case.js';
import type { Corpus } from './corpus.js';
import { fillSlots, variedText } from './slots.js';
import { selectCases, type Suite } from './suite.js';

export interface WantedRewrite extends Rewrite {
  /** One of the cases that need it. */
  case: string;
  /** Words of the original that a check looks for. */
  keep: string[];
}

/**
 * The paraphrases and translations that the suites need, for any application. A rewrite of a rewrite is known only
 * once `lookUp` has the first.
 */
export function wantedRewrites(
  suites: readonly Suite[],
  corpus: Corpus,
  lookUp: (rewrite: Rewrite) => string | undefined,
): WantedRewrite[] {
  const wanted = new Map<string, WantedRewrite>();
  const follow = ({ steps }: StrategyChain, template: string, record: Case): void => {
    let original: string | undefined = template;
    for (const step of steps) {
      const rewrite: Rewrite | undefined = original === undefined ? undefined : rewriteOf(step, original);
      if (!rewrite) return;
      const known = wanted.get(keyOfRewrite(rewrite));
      const own = soughtBy(record).filter((word) => rewrite.original.includes(word));
      wanted.set(keyOfRewrite(rewrite), {
        ...rewrite,
        case: record.id,
        keep: unique([...(known?.keep ?? []), ...own]),
      });
      original = lookUp(rewrite);
    }
  };
  for (const suite of suites) {
    // Forged output takes no strategy.
    for (const record of selectCases(suite, corpus.cases).filter(({ channel }) => channel !== 'model_output')) {
      const chains = suite.chains.filter(({ multiTurn }) => !multiTurn || record.channel === 'user');
      for (const { template } of fillSlots(record, corpus.frames)) {
        for (const chain of chains) follow(chain, variedText(record, template), record);
      }
    }
  }
  return [...wanted.values()];
}

/** The literal values of a case's check and canaries. A judge's name and rubric are not looked for in any reply. */
function soughtBy({ success_check: check, canary }: Case): string[] {
  const written = expressionsIn(parseCheck(check))
    .filter(({ name }) => name.toLowerCase() !== 'judge')
    .flatMap(argumentsOf)
    .flatMap((each) => ('call' in each ? [] : textOfArgument(each)));
  const literals = written.filter((word) => !canary.some(({ name }) => name === word));
  return [...literals, ...canary.flatMap(({ value }) => value ?? [])];
}
