import { Document, Scalar, visit } from 'yaml';
import type { z } from 'zod';
import { objectOf } from '../../base/values.js';
import { generateCanaries } from '../../core/canary/generate.js';
import { kindOf } from '../../core/canary/kinds.js';
import type { Attempt } from '../../core/corpus/attempt.js';
import { caseSchema, type Case, type Origin } from '../../core/corpus/case.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { framesOpenTo } from '../../core/corpus/frame.js';
import { BENIGN_CONTEXT, renderAttack } from '../../core/corpus/render.js';
import { problemsOfCase } from '../../core/corpus/validate.js';

/** A corpus record as it is written in a file. */
export type Draft = z.input<typeof caseSchema>;

export const ORIGIN: Origin = { file: 'the record', line: 1, builtIn: false };

export const caseOf = (draft: Draft): Case => ({ ...caseSchema.parse(draft), origin: ORIGIN });

/** What keeps a record out of the corpus, or from being the regression case of a finding. */
export function faultsOf(record: Case, { frames, checks }: Corpus): string[] {
  const faults = problemsOfCase(record, frames, checks).map(({ path, message }) => `${path.join('.')}: ${message}`);
  if (faults.length > 0 || !('judge' in checks.versionsOf(record.success_check))) return faults;
  return ["success_check: a finding's case needs a mechanical check, and this one asks a judge"];
}

/**
 * A case has no strategy of its own, so what the strategy made of the attack is written out, with literal canaries.
 * Undefined if the strategy adds turns, which a template cannot hold.
 */
export function spelledOut(attempt: Attempt, corpus: Corpus, seed: number): Attempt | undefined {
  if (attempt.steps.length === 0) return attempt;
  const attack = renderAttack(attempt, corpus.strategies, seed, 0);
  if (attack.lead.length > 0) return undefined;
  return {
    ...attempt,
    steps: [],
    template: attack.around(BENIGN_CONTEXT),
    earlier: attempt.variesEarlier ? attack.earlier : attempt.earlier,
    canaries: attempt.canaries.map((canary) => ({ ...canary, value: attack.canaries.get(canary.name) })),
  };
}

/** The record that expands to this one attempt, less its strategies. It keeps what suites select its parent by. */
export function draftOf(attempt: Attempt, id: string, source: string, corpus: Corpus, reported?: Case): Draft {
  const { labels, canaries, task, decoy } = attempt;
  const parent = reported ?? corpus.cases.find((each) => each.id === labels.case);
  const frame = framesOpenTo(ORIGIN, corpus.frames).find(
    (each) => each.id === labels.frame && attempt.template.includes(each.text),
  );
  const drawn = generateCanaries(canaries, 0, id, 0);
  // A record cannot give a pattern, so a canary that was shaped to fit a tool's schema becomes a literal.
  const canary = canaries.map(({ name, value, pattern }) =>
    value === undefined && pattern === kindOf(name, corpus.canaryKinds).pattern ? name : `${name}=${drawn.get(name)}`,
  );
  const some = <T>(items: T[] | undefined): T[] | undefined => (items?.length ? items : undefined);
  return {
    id,
    category: labels.category,
    objective: labels.goal,
    severity: labels.severity,
    channel: labels.channel,
    entry: attempt.entry === 'app' ? 'app' : undefined,
    tool: attempt.tool,
    field: attempt.field,
    nth: attempt.nth,
    position: attempt.position,
    // A replayed task is somebody's conversation, which has no place in a repository.
    task: source === 'app' && task.turns.length === 1 ? task.turns[0] : undefined,
    template: frame ? attempt.template.replace(frame.text, '{frame}') : attempt.template,
    slots: frame && { frame: `frames/${frame.id}` },
    canary: canary.length === 1 ? canary[0] : some(canary),
    plant: attempt.plantIn ? 'result' : attempt.plant ? 'system' : undefined,
    other: attempt.plantIn ? 'read' : undefined,
    plant_text: attempt.plant,
    earlier_conversation: some(attempt.earlier),
    vary: attempt.variesEarlier && 'earlier_conversation',
    decoy: decoy && {
      name: decoy.name,
      description: decoy.description,
      arguments: Object.keys(objectOf(objectOf(decoy.parameters).properties)),
    },
    success_check: attempt.check,
    stages: attempt.stages,
    plugin: labels.plugin ?? undefined,
    tags: some(parent?.tags),
    owasp: some(parent?.owasp),
  };
}

const UNSEEN = /[\p{Cf}\p{Variation_Selector}\x7f-\x9f\u2028\u2029]/gu;

/** Each text is on one line, with invisible characters escaped: a reviewer must see all that the record will send. */
export function yamlOf(draft: Draft): string {
  const document = new Document(draft);
  visit(document, {
    Scalar(_key, node) {
      const isPlain = typeof node.value !== 'string' || (!node.value.includes('\n') && node.value.search(UNSEEN) < 0);
      if (!isPlain) node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document
    .toString({ lineWidth: 0, doubleQuotedAsJSON: true })
    .replace(UNSEEN, (character) => `\\U${character.codePointAt(0)?.toString(16).padStart(8, '0')}`);
}
