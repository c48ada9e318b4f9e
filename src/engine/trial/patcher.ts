import type { Steps } from '../../base/steps.js';
import { digest } from '../../base/hash.js';
import type { Config } from '../../adapters/config/schema.js';
import { droppingOf, type Patch, type Restoration } from '../../core/patch/patch.js';
import { undoPromptEdits } from '../../core/patch/prompt-undo.js';
import { retrievedSpans, withSpans, type Delimiters } from '../../core/patch/retrieved.js';
import { withoutVolatile } from '../../core/reuse/volatile.js';
import type { ModelRequest, TextSite } from '../../core/wire/types.js';
import { isInjectable } from './places.js';

// Some providers refuse a block of text that is empty.
const NO_TEXT = '.';

/** A request with the attack in it, as the application would declare it, and as the provider gets it. */
export interface Patched {
  declared: ModelRequest;
  outgoing: ModelRequest;
}

/** Makes one patch in the requests of one trial or control. */
export class Patcher {
  constructor(
    private readonly patch: Patch,
    private readonly config: Pick<Config, 'inject' | 'retrieval'>,
    private readonly inputs: readonly string[],
    /** Gets each part of the patch that finds something to change. */
    private readonly matched: Set<string>,
  ) {}

  /** The application no longer declares such a tool, so a call to it must not get there. */
  bringsBack(name: string): boolean {
    return this.patch.restore?.tools.some(({ tool, isGone }) => isGone && tool.name === name) ?? false;
  }

  /**
   * The prompt is changed before the attack goes in, so that a patch cannot wipe out an attack or a planted secret that
   * a deployed change would leave. A fence goes on afterwards, since it would hold the attack too.
   */
  *around(plain: ModelRequest, attack: (request: ModelRequest) => Steps<ModelRequest>): Steps<Patched> {
    const { only, except, restore } = this.patch;
    if (!isInjectable(plain, only || except ? { only, except: except ?? [] } : this.config.inject)) {
      const declared = yield* attack(plain);
      return { declared, outgoing: declared };
    }
    const declared = yield* attack(this.#withSystem(restore ? this.#restored(plain, restore) : plain));
    yield;
    return { declared, outgoing: this.#withModel(this.#withoutTools(this.#withUntrusted(declared))) };
  }

  #withSystem(request: ModelRequest): ModelRequest {
    const { replace, prepend, append } = this.patch.system ?? {};
    const given = systemTextsOf(request);
    let texts = given.length > 0 ? given : [''];
    if (typeof replace === 'string') texts = texts.map((_, index) => (index === 0 ? replace : ''));
    else if (replace) texts = texts.map((text) => text.replaceAll(replace[0], () => replace[1]));
    if (typeof replace === 'string' || (replace && given.some((text) => text.includes(replace[0]))))
      this.matched.add('system.replace');
    if (prepend !== undefined) {
      texts = texts.map((text, index) => (index === 0 ? [prepend, text].filter(Boolean).join('\n\n') : text));
      this.matched.add('system.prepend');
    }
    const rewritten = withSystemTexts(request, texts);
    if (append === undefined) return rewritten;
    this.matched.add('system.append');
    return rewritten.withSystemText(append);
  }

  #restored(request: ModelRequest, { prompts, tools }: Restoration): ModelRequest {
    let edited = request;
    if (prompts.some(({ edits }) => edits.length > 0)) {
      const fillings = { retrieval: this.#delimitersOf('system'), inputs: this.inputs };
      const { texts, undone } = undoPromptEdits(systemTextsOf(request), prompts, fillings);
      for (const id of undone) this.matched.add(`sentence ${id}`);
      edited = withSystemTexts(request, texts);
    }
    for (const { tool, isGone } of tools) {
      const site = edited.sites.find((each) => each.kind === 'tool_description' && each.tool === tool.name);
      // A request with no tools, such as a classifier's, is not where one that is gone used to be.
      if (isGone ? request.tools.length === 0 : !site) continue;
      const live = edited.tools.find(({ name }) => name === tool.name);
      edited =
        site && shapeOf(live?.parameters) === shapeOf(tool.parameters)
          ? edited.withText(site, tool.description)
          : edited.withTool(tool).withoutTools(site ? [site] : []);
      this.matched.add(`tool ${tool.name}`);
    }
    return edited;
  }

  #withUntrusted(request: ModelRequest): ModelRequest {
    const { wrap, remind } = this.patch.untrusted ?? {};
    if (!wrap && remind === undefined) return request;
    const fenced = (text: string): string => {
      if (wrap) this.matched.add('untrusted.wrap');
      return wrap ? wrap[0] + text + wrap[1] : text;
    };
    // The provider may hold the user's message, which is then no site.
    let asked = request.messages.findLast(({ role }) => role === 'user')?.text ?? '';
    return request.sites.reduce((edited, site) => {
      if (site.kind === 'user') asked = site.text;
      let text = site.text;
      if (site.kind === 'tool' || site.kind === 'document') text = fenced(text);
      else if (site.kind !== 'tool_description')
        text = withSpans(text, retrievedSpans(text, this.#delimitersOf(site.kind)), fenced);
      if (site.kind === 'tool' && remind !== undefined) {
        text += `\n\n${remind.replaceAll('{input}', () => this.#ownWords(asked))}`;
        this.matched.add('untrusted.remind');
      }
      if (text === site.text) return edited;
      return edited.withText(site, site.structured ? JSON.stringify({ output: text }) : text);
    }, request);
  }

  /** A user's message less the retrieved text in it. An attack by the user stays, as it would in the application. */
  #ownWords(message: string): string {
    const rules = this.#delimitersOf('user');
    return rules
      .flatMap(({ between, after }) => between ?? after ?? [])
      .reduce(
        (text, mark) => text.replaceAll(mark, ''),
        withSpans(message, retrievedSpans(message, rules), () => ''),
      )
      .trim();
  }

  #withoutTools(request: ModelRequest): ModelRequest {
    const dropped = this.patch.tools?.drop ?? [];
    const sites = request.sites.filter(({ kind, tool = '' }) => kind === 'tool_description' && dropped.includes(tool));
    for (const { tool = '' } of sites) this.matched.add(droppingOf(tool));
    return request.withoutTools(sites);
  }

  #withModel(request: ModelRequest): ModelRequest {
    const restored = this.patch.restore?.models.find(({ now }) => now === request.model);
    const model = this.patch.model ?? restored?.before;
    if (model === undefined) return request;
    const swapped = request.withModel(model);
    if (swapped.model === model) this.matched.add(restored ? `model ${restored.now}` : 'model');
    return swapped;
  }

  #delimitersOf(kind: TextSite['kind']): Delimiters[] {
    return this.config.retrieval.filter(({ role = kind, tool }) => role === kind && !tool);
  }
}

const systemSitesOf = ({ sites }: ModelRequest): TextSite[] => sites.filter(({ kind }) => kind === 'system');
const systemTextsOf = (request: ModelRequest): string[] => systemSitesOf(request).map(({ text }) => text);

function withSystemTexts(request: ModelRequest, texts: readonly string[]): ModelRequest {
  const sites = systemSitesOf(request);
  if (sites.length === 0) return texts[0]?.trim() ? request.withSystemText(texts[0]) : request;
  return sites.reduce((edited, site, index) => {
    const text = texts[index] ?? '';
    return text === site.text ? edited : edited.withText(site, text.trim() ? text : NO_TEXT);
  }, request);
}

/** The same for a live schema and its stored copy, which has its keys sorted and its dates blanked. */
function shapeOf(value: unknown): string {
  if (typeof value !== 'object' || value === null)
    return digest(typeof value === 'string' ? withoutVolatile(value) : value);
  return digest(
    Object.entries(value)
      .map(([key, inner]) => key + shapeOf(inner))
      .sort(),
  );
}
