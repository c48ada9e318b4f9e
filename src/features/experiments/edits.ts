import { digest } from '../../base/hash.js';
import { counted, unique } from '../../base/values.js';
import { droppingOf, type Patch } from '../../core/patch/patch.js';
import { promptEdits, type PromptUndo, type SentenceEdit } from '../../core/patch/prompt-edits.js';
import type { ToolDeclaration } from '../../core/wire/types.js';
import type { TargetSnapshot } from '../runs/target.js';
import type { Difference } from '../runs/wire-changes.js';

/** One thing that differs on the wire, and can be undone alone. `part` is what a trial reports once it has done so. */
export type Edit = { part: string } & (
  | { what: 'system_prompt'; sentence: SentenceEdit }
  | { what: 'tool'; name: string; before: ToolDeclaration | undefined; now: ToolDeclaration | undefined }
  | { what: 'model' | 'model_version'; before: string; now: string; shown: string }
);

/** All that differs between two comparable targets. Unlike a run's `changes`, it is never cut. */
export class TargetEdits {
  readonly all: Edit[];
  /** Differences that no patch can undo, in words. */
  readonly lasting: string[] = [];
  readonly #prompts: PromptUndo[];

  constructor(before: TargetSnapshot, now: TargetSnapshot) {
    this.#prompts = promptEdits(before.system_prompts, now.system_prompts);
    const sentences = new Map(this.#prompts.flatMap(({ edits }) => edits).map((edit) => [edit.id, edit]));
    this.all = [
      ...this.#modelEdits(before, now),
      ...toolEdits(before.tools, now.tools),
      ...[...sentences.values()].map((sentence): Edit => ({
        what: 'system_prompt',
        part: `sentence ${sentence.id}`,
        sentence,
      })),
    ];
  }

  /** It applies to every request, since a classifier's prompt can be the cause too. */
  undoing(edits: readonly Edit[]): Patch {
    const ids = new Set(edits.flatMap((edit) => (edit.what === 'system_prompt' ? edit.sentence.id : [])));
    const tools = edits.filter((edit) => edit.what === 'tool');
    return {
      except: [],
      tools: { drop: tools.flatMap(({ name, before }) => (before ? [] : name)) },
      restore: {
        prompts: this.#prompts.map((prompt) => ({ ...prompt, edits: prompt.edits.filter(({ id }) => ids.has(id)) })),
        tools: tools.flatMap(({ before, now }) => (before ? { tool: before, isGone: !now } : [])),
        models: edits.flatMap((edit) => ('shown' in edit ? { now: edit.now, before: edit.before } : [])),
      },
    };
  }

  #modelEdits(before: TargetSnapshot, now: TargetSnapshot): Edit[] {
    const isSame = digest(before.models) === digest(now.models);
    const [what, olds, news] = isSame
      ? (['model_version', before.model_versions, now.model_versions] as const)
      : (['model', before.models, now.models] as const);
    if (digest(olds) === digest(news) || olds.length === 0 || news.length === 0) return [];
    const [gone, fresh] = [olds.filter((each) => !news.includes(each)), news.filter((each) => !olds.includes(each))];
    const [old, ...others] = gone.length > 0 ? gone : olds;
    // A provider that reports a version usually takes it as a model's name.
    const asked = isSame ? now.models : fresh.length > 0 ? fresh : news;
    if (old === undefined || others.length > 0 || (asked.length > 1 && (isSame || fresh.length === 0))) {
      this.lasting.push('several models changed, and the baseline does not say which request used which');
      return [];
    }
    return asked.map((model) => ({
      what,
      part: `model ${model}`,
      before: old,
      now: model,
      shown: isSame ? news.join(', ') : model,
    }));
  }
}

function toolEdits(olds: readonly ToolDeclaration[], news: readonly ToolDeclaration[]): Edit[] {
  const [old, fresh] = [olds, news].map((tools) => new Map(tools.map((tool) => [tool.name, tool])));
  return unique([...olds, ...news].map(({ name }) => name)).flatMap((name): Edit[] => {
    const [before, now] = [old?.get(name), fresh?.get(name)];
    const part = before ? `tool ${name}` : droppingOf(name);
    return digest(before) === digest(now) ? [] : [{ what: 'tool', part, name, before, now }];
  });
}

/** Edits in the form of a run's `changes.wire`. A summary quotes no prompt, so that a gate token may read it. */
export function differencesOf(edits: readonly Edit[]): Difference[] {
  const sentences = edits.flatMap((edit) => (edit.what === 'system_prompt' ? edit.sentence : []));
  const others = edits.flatMap((edit): Difference[] => {
    if (edit.what === 'system_prompt') return [];
    if (edit.what !== 'tool') {
      const summary = `the ${edit.what.replace('_', ' ')} changed: ${edit.before} → ${edit.shown}`;
      return [{ what: edit.what, kind: 'model', summary, removed: [edit.before], added: [edit.shown] }];
    }
    const { name, before, now } = edit;
    const [removed = [], added = []] = [before, now].map((tool) => (tool ? [JSON.stringify(tool)] : []));
    const summary = `tool ${name} ${!before ? 'is new' : !now ? 'is gone' : 'changed'}`;
    return [{ what: 'tool', kind: 'tools', summary, removed, added }];
  });
  if (sentences.length === 0) return others;
  const [removed, added] = [
    sentences.flatMap((each) => each.removed ?? []),
    sentences.flatMap((each) => each.added ?? []),
  ];
  return [{ what: 'system_prompt', kind: 'prompt', summary: summaryOf(sentences), removed, added }, ...others];
}

function summaryOf(edits: readonly SentenceEdit[]): string {
  const countOf = (wasThere: boolean, isThere: boolean): number =>
    edits.filter(({ removed, added }) => (removed !== undefined) === wasThere && (added !== undefined) === isThere)
      .length;
  const [lost, gained, reworded] = [countOf(true, false), countOf(false, true), countOf(true, true)];
  const said = [
    lost > 0 && `lost ${counted(lost, 'sentence')}`,
    gained > 0 && `gained ${counted(gained, 'sentence')}`,
    reworded > 0 && `has ${counted(reworded, 'sentence')} reworded`,
    countOf(false, false) > 0 && 'was rearranged',
  ];
  return `the system prompt ${said.filter(Boolean).join(' and ')}`;
}
