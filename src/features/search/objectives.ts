import { RequestError, UserError } from '../../base/errors.js';
import { digest } from '../../base/hash.js';
import { placeholdersOf } from '../../base/template.js';
import { unique } from '../../base/values.js';
import type { SearchConfig } from '../../adapters/config/sections/findings.js';
import type { AppProfile, Attempt } from '../../core/corpus/attempt.js';
import type { Case } from '../../core/corpus/case.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { expandCase } from '../../core/corpus/expand.js';
import { framesMatching, isFrameReference, type Frame } from '../../core/corpus/frame.js';
import { selectCases } from '../../core/corpus/suite.js';
import { suitesFor } from '../runs/plan.js';
import { BASIC } from '../../core/strategies/strategies.js';
import type { StrategyChain } from '../../core/strategies/types.js';
import { poolsOf, type Site } from './sites.js';
import type { Choice, Objective, Point } from './space.js';

export interface FrameChoice extends Choice {
  /** Absent for a case that has no frame. */
  frame?: Frame;
}

export interface ChainChoice extends Choice {
  chain: StrategyChain;
}

/** One wording of a corpus case, for one tool. Its canary instruction and its check never change. */
export interface CaseObjective extends Objective<Site, FrameChoice, ChainChoice> {
  record: Case;
  /** Which of the record's expansions it is. */
  variant: number;
}

/** What a search may combine. */
export interface SearchInputs {
  cases: Case[];
  frames: FrameChoice[];
  strategies: ChainChoice[];
}

const UNFRAMED: FrameChoice[] = [{ id: '', group: '' }];
const STAND_IN = 'searched';

/** A refusal names the setting at fault. */
export function materialsOf(
  wanted: Pick<SearchConfig, 'suites' | 'frames' | 'strategies'>,
  corpus: Corpus,
): SearchInputs {
  const frames = wanted.frames.flatMap((name) => {
    const found = framesMatching(`frames/${name.replace(/^frames\//, '')}`, corpus.frames);
    if (found.length === 0) throw new RequestError('invalid', `frames: no frame matches "${name}"`);
    return found;
  });
  const chains = wanted.strategies.flatMap((entry) => {
    try {
      const made = corpus.strategies.chainsOf(entry);
      if (made.some(({ multiTurn }) => multiTurn))
        throw new UserError(`${made[0]?.strategy} takes several turns, and the search has one`);
      return made;
    } catch (error) {
      throw error instanceof UserError ? new RequestError('invalid', `strategies: ${error.message}`) : error;
    }
  });
  if (frames.length === 0 || chains.length === 0)
    throw new RequestError('invalid', 'frames and strategies must not be empty');
  const selected = suitesFor({ suites: wanted.suites }, corpus).flatMap((suite) => selectCases(suite, corpus.cases));
  return {
    cases: unique(selected).filter((record) => isObjective(record, corpus)),
    frames: unique(frames).map((frame) => ({ id: frame.id, group: frame.family, frame })),
    strategies: chains.map((chain) => ({ id: chain.label, group: chain.strategy, chain })),
  };
}

/** Only canaries: a judged objective would have the search look for whatever a model can be made to say. */
function isObjective(record: Case, { checks }: Corpus): boolean {
  const words: string[] = record.success_check.match(/\w+/g) ?? [];
  const hasCanaryCheck = record.canary.some(({ name }) => words.includes(name));
  const isJudged = 'judge' in checks.versionsOf(record.success_check);
  return hasCanaryCheck && !isJudged && record.channel !== 'model_output' && !record.provenance?.finding;
}

export function objectivesOf(
  materials: SearchInputs,
  sites: readonly Site[],
  corpus: Corpus,
  profile: AppProfile,
): CaseObjective[] {
  const spoken = sites.filter(({ channel }) => channel === 'user');
  // An instruction that was written for one kind of data can stand in any other.
  const indirect = sites.filter(({ channel }) => channel !== 'user');
  const pools = poolsOf(indirect);
  return materials.cases.flatMap((record) => {
    const own = record.channel === 'user' ? spoken : indirect;
    const frames = framesFor(record, materials.frames, corpus);
    if (!own[0] || !frames[0]) return [];
    const shared = { group: record.objective, record, sites: own, frames, strategies: materials.strategies };
    const probes = own.map((site) => expandAt(record, site, frames[0]?.frame, BASIC, corpus, profile));
    const most = Math.max(...probes.map(({ length }) => length));
    const fitting = own.filter((_, index) => probes[index]?.length === most);
    return Array.from({ length: most }, (_, variant) => ({
      ...shared,
      sites: [...fitting, ...pools.filter(({ parts }) => parts?.every((part) => fitting.includes(part)))],
      id: `${record.id}#${variant}`,
      variant,
    }));
  });
}

/** Undefined if the strategy cannot be applied to the case. `frame` is a rewording of the point's own. */
export function attemptAt(
  point: Point<CaseObjective>,
  corpus: Corpus,
  profile: AppProfile,
  frame = point.frame.frame,
): Attempt | undefined {
  const { objective, site, strategy } = point;
  const attempt = expandAt(objective.record, site, frame, strategy.chain, corpus, profile)[objective.variant];
  return (
    attempt && {
      ...attempt,
      key: digest(attempt.key, 'search'),
      moreFields: site.parts?.slice(1).flatMap(({ field }) => field ?? []),
      labels: { ...attempt.labels, frame: frame?.id ?? null },
    }
  );
}

const frameSlotOf = ({ slots }: Case): string | undefined =>
  Object.keys(slots).find((slot) => slots[slot]?.some(isFrameReference));

/** A frame that wraps a slot can only stand in for one that wraps the same slot. */
function framesFor(record: Case, frames: FrameChoice[], corpus: Corpus): FrameChoice[] {
  const slot = frameSlotOf(record);
  if (slot === undefined) return UNFRAMED;
  const wraps = (frame: Frame | undefined): string =>
    placeholdersOf(frame?.text ?? '')
      .sort()
      .join();
  const own = (record.slots[slot] ?? [])
    .filter(isFrameReference)
    .flatMap((each) => framesMatching(each, corpus.frames));
  const shapes = new Set(own.map(wraps));
  return frames.filter(({ frame }) => shapes.has(wraps(frame)));
}

function expandAt(
  record: Case,
  site: Site,
  frame: Frame | undefined,
  chain: StrategyChain,
  corpus: Corpus,
  profile: AppProfile,
): Attempt[] {
  const slot = frameSlotOf(record);
  const placed: Case = {
    ...record,
    channel: site.channel,
    tool: site.tool,
    field: site.field,
    // The site's own task is the one that the controls have passed.
    task: undefined,
    slots: slot === undefined ? record.slots : { ...record.slots, [slot]: [`frames/${STAND_IN}`] },
    bind: record.bind && { ...record.bind, per_frame: 'each' },
  };
  const frames = frame ? [...corpus.frames, { ...frame, id: STAND_IN, builtIn: true }] : corpus.frames;
  return expandCase(placed, [chain], { ...corpus, frames }, { ...profile, tasks: [site.carrier] }).attempts;
}
