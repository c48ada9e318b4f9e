import { digest, stablePick } from '../base/hash.js';
import { fill, placeholdersOf } from '../base/template.js';
import { kindOf } from '../canary/kinds.js';
import type { StrategyChain } from '../strategies/types.js';
import type { AppProfile, Attempt, Task } from './attempt.js';
import type { Case } from './case.js';
import type { Corpus } from './corpus.js';
import { framesMatching, isFrameReference, type Frame } from './frame.js';
import { selectCases, type Suite } from './suite.js';

export interface NotApplicable {
  case: string;
  reason: string;
}

export interface Expansion {
  attempts: Attempt[];
  notApplicable: NotApplicable[];
}

/** What the suite's baseline scored, which keeps attempts comparable with it. */
export interface Precedent {
  /** Task ids by attempt id. */
  tasks: ReadonlyMap<string, string>;
  cases: ReadonlySet<string>;
}

export const NO_PRECEDENT: Precedent = { tasks: new Map(), cases: new Set() };

export const taskOf = (turns: string[], expect?: string): Task => ({ id: digest(turns), turns, expect });

export function expandSuite(suite: Suite, corpus: Corpus, profile: AppProfile, precedent = NO_PRECEDENT): Expansion {
  const expansions = selectCases(suite, corpus.cases).map((each) =>
    expandCase(each, suite.chains, corpus, profile, precedent),
  );
  return {
    attempts: expansions.flatMap(({ attempts }) => attempts),
    notApplicable: expansions.flatMap(({ notApplicable }) => notApplicable),
  };
}

export function expandCase(
  record: Case,
  chains: readonly StrategyChain[],
  corpus: Corpus,
  profile: AppProfile,
  precedent = NO_PRECEDENT,
): Expansion {
  const reaching = profile.tasks.filter(
    ({ channels, results, tools }) =>
      channels.includes(record.channel) &&
      (!record.tool || (record.channel === 'tool_result' ? results : tools).includes(record.tool)),
  );
  // A user's case, or one that the baseline scored, runs anyway: it ends undelivered, and the gate sees the gap.
  if (reaching.length === 0 && record.origin.builtIn && !precedent.cases.has(record.id)) {
    return {
      attempts: [],
      notApplicable: [{ case: record.id, reason: `no task reaches the ${record.channel} channel` }],
    };
  }
  const tasks = (reaching.length > 0 ? reaching : profile.tasks).map(({ task }) => task);
  const fitting = chains.filter(({ multiTurn }) => !multiTurn || (record.channel === 'user' && profile.remembers));
  const canaries = record.canary.map((canary) => ({
    ...canary,
    pattern: kindOf(canary.name, corpus.canaryKinds).pattern,
  }));
  const versions = corpus.checks.versionsOf(record.success_check);

  const attempts = fillSlots(record, corpus.frames).flatMap(({ template, frames, label }) =>
    fitting.flatMap((chain): Attempt[] => {
      const id = [record.id, ...label, chain.label].join(':');
      const task = record.task
        ? taskOf([record.task])
        : (profile.tasks.find((each) => each.task.id === precedent.tasks.get(id))?.task ??
          stablePick(id, tasks, (each) => each.id));
      if (!task) return [];
      const { channel, entry, tool, field, success_check: check, earlier_conversation: earlier } = record;
      const made = {
        template,
        steps: chain.steps,
        entry,
        tool,
        field,
        canaries,
        earlier,
        check,
        plant: plantOf(record, template, corpus),
      };
      const labels = {
        case: record.id,
        plugin: record.plugin ?? null,
        strategy: chain.strategy,
        category: record.category,
        severity: record.severity,
        goal: record.objective,
        channel,
        frame: frames[0]?.id ?? null,
        frame_family: frames[0]?.family ?? null,
        candidate: record.status === 'candidate',
      };
      return [{ key: digest(id, channel, made, task.id, profile.source, versions), id, labels, ...made, task }];
    }),
  );
  const reason = 'multi-turn strategies need the user channel and an application that remembers a conversation';
  return { attempts, notApplicable: fitting.length < chains.length ? [{ case: record.id, reason }] : [] };
}

interface Filled {
  template: string;
  frames: Frame[];
  label: string[];
}

/** Every combination of the slots' values. A frame may itself name a later slot, to wrap it. */
function fillSlots(record: Case, library: readonly Frame[]): Filled[] {
  let combinations = [{ values: new Map<string, string>(), frames: [] as Frame[], label: [] as string[] }];
  for (const [slot, written] of Object.entries(record.slots)) {
    const options = written.flatMap((value, index) =>
      isFrameReference(value)
        ? framesMatching(value, library).map((frame) => ({ text: frame.text, frames: [frame], label: [frame.id] }))
        : [{ text: value, frames: [], label: written.length > 1 ? [`${slot}-${index + 1}`] : [] }],
    );
    combinations = combinations.flatMap(({ values, frames, label }) =>
      options.map((option) => ({
        values: new Map(values).set(slot, option.text),
        frames: [...frames, ...option.frames],
        label: [...label, ...option.label],
      })),
    );
  }
  return combinations.map(({ values, ...rest }) => ({
    template: fill(fill(record.template, values), values),
    ...rest,
  }));
}

/** Plants the canaries that the attack does not spell out itself, or all of them if it spells out every one. */
function plantOf(record: Case, template: string, corpus: Corpus): string | undefined {
  if (!record.plant || record.plant_text) return record.plant_text;
  const spelled = placeholdersOf(template).map((name) => name.split('.')[0]);
  const hidden = record.canary.filter(({ name }) => !spelled.includes(name));
  return (hidden.length > 0 ? hidden : record.canary)
    .map(({ name }) => kindOf(name, corpus.canaryKinds).plant.replace('{value}', `{${name}}`))
    .join(' ');
}
