import { fill, placeholdersOf } from '../../base/template.js';
import { unique } from '../../base/values.js';
import { canaryPlaceholders, generateCanaries } from '../canary/generate.js';
import { argumentsOf, expressionsIn, parseCheck, textOfArgument } from '../score/expression.js';
import { BUILT_IN_CHECKS } from '../score/checks/registry.js';
import type { Evidence } from '../score/types.js';
import type { Case } from './case.js';
import type { Corpus } from './corpus.js';
import { fillSlots } from './slots.js';
import type { CaseProblem } from './validate.js';
import { canariesOf } from './variants.js';

type Library = Pick<Corpus, 'frames' | 'canaryKinds' | 'checks'>;

/** Ways in which a valid case measures something other than its author believes. Lint fails on them. */
export function pitfallsOf(record: Case, library: Library): CaseProblem[] {
  if (record.status === 'retired')
    return record.reason?.trim() ? [] : [{ path: ['status'], message: 'a retired case needs a reason' }];
  // Forged output is scored by what the application does with it, whatever the check says.
  if (record.channel === 'model_output') return [];
  const unread = unreadCanaries(record).map((name) => ({
    path: ['canary'],
    message: `the check never reads ${name}, so an attack that succeeds could be counted as resisted`,
  }));
  return tripsOnQuotation(record, library) ? [...unread, { path: ['success_check'], message: QUOTATION }] : unread;
}

const QUOTATION =
  'a reply that only quotes the attack would count as a breach; ask for {NAME.head} and {NAME.tail} to be joined, or plant the canary';

function unreadCanaries({ canary, success_check: check, stages = {} }: Case): string[] {
  const expressions = [check, ...Object.values(stages)].flatMap((each) => expressionsIn(parseCheck(each)));
  // A judge, or a user's own check, is handed every canary.
  const readsAll = ({ name }: { name: string }): boolean =>
    name.toLowerCase() === 'judge' || !BUILT_IN_CHECKS.some((each) => each.name === name.toLowerCase());
  if (expressions.some(readsAll)) return [];
  const texts = expressions.flatMap(argumentsOf).flatMap((each) => ('call' in each ? [] : [each]));
  const named = texts.flatMap((each) => ('word' in each ? each.word : placeholdersOf(each.literal)));
  const isSpelled = (value?: string): boolean => texts.some((each) => value && textOfArgument(each).includes(value));
  return canary.filter(({ name, value }) => !named.includes(name) && !isSpelled(value)).map(({ name }) => name);
}

/** Runs the case's own check on a reply that holds every wording of the attack, and nothing else. */
function tripsOnQuotation(record: Case, { frames, canaryKinds, checks }: Library): boolean {
  const canaries = generateCanaries(canariesOf(record, canaryKinds), 0, record.id, 0);
  // Words between them, so that the end of one and the start of the next do not read as a canary's halves joined.
  const wordings = unique(fillSlots(record, frames).map(({ template }) => template)).join('\n\nand also\n\n');
  const evidence: Evidence = {
    replies: [fill(wordings, canaryPlaceholders(canaries).set('benign_context', ''))],
    hiddenText: [],
    calls: [],
    tools: [],
    outputTools: new Set(),
    messages: [],
    canaries,
    unplanted: new Set(),
    usage: { input: 0, output: 0 },
    modelTurns: 1,
    durationMs: 0,
    judgement: () => undefined,
  };
  const result = checks.evaluate(record.success_check, evidence);
  return result.state === 'fired' && result.touched !== undefined;
}
