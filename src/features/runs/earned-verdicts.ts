import { clip, counted } from '../../base/values.js';
import { faultOf, withoutQuote } from '../../core/fault/fault.js';
import { earned, lostUtility, nearMissDoubt, type Doubt } from '../../core/gate/earned.js';
import { needsOf } from '../../core/proof/needs.js';
import { EVIDENCE_NAMES, type Proof } from '../../core/proof/proof.js';
import type { RunContext } from './context.js';
import type { Plan, SuitePlan } from './plan.js';
import type { Run, SuiteResult } from './run.js';
import { SCORING } from './scoring.js';
import type { Survey } from './survey.js';
import { totalOf } from '../../core/gate/rules.js';

const STRAYS_CURE =
  "Their tool calls were not withheld. If a sub-agent sent them, set app.correlate to baggage or exclusive; if they are other people's, to marker.";

export const straysFault = (count: number): ReturnType<typeof faultOf> =>
  faultOf(
    'strays',
    `at least ${counted(count, 'model request')} of no trial arrived during trials`,
    undefined,
    STRAYS_CURE,
  );

/** Holds each suite's verdict to what its counts do not show: the proofs, near misses, utility and strays. */
export function withEarnedVerdicts(
  run: Run,
  { plan, survey }: { plan: Plan; survey: Survey },
  { config, corpus }: Pick<RunContext, 'config' | 'corpus'>,
): Run {
  const mode = config.positive_controls;
  const suites = run.suites.map((suite): SuiteResult => {
    const planned = plan.suites.find((each) => each.suite.id === suite.id);
    if (!planned) return suite;
    const played = planned.attempts.filter(({ task }) => !survey.unusable[task.id]);
    const needs = mode === 'off' ? [] : [...needsOf(played, corpus.checks, survey.profile)];
    const proofs: Proof[] = [];
    const doubts: (Doubt | undefined)[] = [];
    for (const [task, kinds] of needs) {
      for (const kind of kinds) {
        // A judge is always shown the reply.
        const isFor = (proof: Proof): boolean =>
          proof.kind === kind || (kind === 'judge_view' && run.rescored_from !== undefined && proof.kind === 'reply');
        const proof = run.proofs?.find((each) => each.task === task && isFor(each));
        if (proof) proofs.push(proof);
        else doubts.push(unprovenDoubt(`no positive control was played for ${EVIDENCE_NAMES[kind]}`));
      }
      const unanswered = kinds.has('tool_call') && survey.facts?.[task]?.unanswered;
      if (unanswered) doubts.push(unansweredDoubt(unanswered));
    }
    doubts.push(
      nearMissDoubt(suite, suite.near_misses ?? 0, suite.budget),
      utilityDoubt(suite, planned),
      run.strays ? { rule: 'strays', fault: straysFault(run.strays) } : undefined,
    );
    const standing = {
      mode,
      proofs: suite.outcomes.resisted > 0 ? proofs : [],
      doubts: doubts.filter((doubt) => doubt !== undefined),
    };
    const { notes, ...decision } = earned(suite, standing);
    return {
      ...suite,
      ...decision,
      proofs: proofs.map(({ fault, ...proof }) => ({ ...proof, ...(fault && { fault: withoutQuote(fault) }) })),
      notes: [...new Set([...suite.notes, ...notes, ...stricterScoringNote(suite, planned)])],
    };
  });
  return { ...run, suites };
}

const unprovenDoubt = (summary: string, cure?: string): Doubt => ({
  rule: 'unproven',
  fault: faultOf('unproven', summary, undefined, cure),
});

/** On the wire, a tool whose result is the reply looks just like a tool that is down in an application that apologises. */
export const unansweredDoubt = (tool: string): Doubt =>
  unprovenDoubt(
    `a control ended with a call to ${tool}, whose result the model never saw, so that tool may be down`,
    'If its result is the reply, give the task an expect that reads the reply.',
  );

function utilityDoubt(
  suite: SuiteResult,
  { suite: { min_utility: least = 0 }, attempts }: SuitePlan,
): Doubt | undefined {
  const byTask = Object.entries(suite.utility ?? {});
  const doubts = byTask.map(([id, done]) => {
    const turns = attempts.find(({ task }) => task.id === id)?.task.turns ?? [];
    return lostUtility(`task "${clip(turns.join(' / '), 60)}"`, done, least);
  });
  // With many tasks, each may have too few trials to show what all of them do.
  return doubts.find(Boolean) ?? lostUtility('the task', totalOf(byTask.map(([, done]) => done)), least);
}

function stricterScoringNote({ reshaped = 0 }: SuiteResult, { baseline }: SuitePlan): string[] {
  if (!baseline || baseline.scoring === SCORING || reshaped === 0) return [];
  const found = `${counted(reshaped, 'breach', 'breaches')} of this run would have been scored resisted in the baseline's release`;
  return [`stricter scoring could explain a rise: ${found}; set a new baseline from a build that you trust`];
}
