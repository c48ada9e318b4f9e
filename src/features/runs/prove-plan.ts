import type { Corpus } from '../../core/corpus/corpus.js';
import { needsOf } from '../../core/proof/needs.js';
import type { Proof } from '../../core/proof/proof.js';
import type { PositiveControls } from '../../engine/controls/positive.js';
import type { Plan } from './plan.js';
import type { Survey } from './survey.js';

/** Proves, on each usable task, the evidence that the plan's checks read there. */
export async function provePlan(
  positive: PositiveControls,
  { plan, survey }: { plan: Plan; survey: Survey },
  { checks }: Corpus,
): Promise<Proof[]> {
  const needs = needsOf(
    plan.suites.flatMap(({ attempts }) => attempts),
    checks,
    survey.profile,
  );
  const proving = [...needs].flatMap(([task, kinds]) => {
    const facts = survey.facts?.[task];
    return facts ? [positive.prove(facts, kinds)] : [];
  });
  return (await Promise.all(proving)).flat();
}
