import { atOnce, mapInSteps, type Steps } from '../../base/steps.js';
import { isSuccess, pathOf } from '../../base/http.js';
import type { JsonPath, JsonText } from '../../base/json-text.js';
import { stringOf } from '../../base/values.js';
import { isAnswerable, placeHiddenTurns } from './hidden-turns.js';
import { urlWithModel, withoutDeclaration, withoutToolSettings } from './retarget.js';
import { inBytes, textIn, type RenderedText, type TextReply, type TextResponse } from './text-bodies.js';
import { toolsAllowedBy } from './tool-choice.js';
import type {
  ForgedContent,
  HiddenTurns,
  Message,
  ModelReply,
  ModelRequest,
  ProviderResponse,
  RenderedReply,
  Round,
  TextSite,
  ToolDeclaration,
} from './types.js';
import { RequestView } from './view.js';

const MODEL_IN_PATH = /\/(?:models|tunedModels|endpoints|deployments)\/([^/:]+)[/:]/;

/** Throws unless the body is JSON in which `key` holds a list. */
export function withList(json: JsonText, key: string): JsonText {
  if (!Array.isArray(json.get([key]))) throw new Error(`it has no list of ${key}`);
  return json;
}

/** A round in a format's own JSON. */
export interface RoundEntries {
  /** The model's whole turn. */
  turn: string[];
  /** One for each of the round's results. */
  results: string[];
}

/** Where a format keeps its conversation. */
export interface Layout {
  list: string;
  /** The key of a user entry's parts, if results are parts of one entry and not entries themselves. */
  resultsIn?: string;
}

/** What all formats share: a JSON body with a list of conversation entries, edited by splicing its text. */
export abstract class JsonRequest implements ModelRequest {
  #view: RequestView | undefined;
  #body: Buffer | undefined;

  constructor(
    protected readonly json: JsonText,
    public url: string,
    private readonly layout: Layout,
  ) {}

  protected abstract describe(view: RequestView): Steps<void>;
  protected abstract withJson(json: JsonText): JsonRequest;
  protected abstract withNewSystemPrompt(text: string): ModelRequest;
  protected abstract entriesOf(round: Round): Steps<RoundEntries>;
  /** A forced choice would make the model repeat its call for ever. */
  protected abstract withFreeChoice(json: JsonText): JsonText;
  abstract withTool(tool: ToolDeclaration): ModelRequest;
  /** Every status of success comes as 200. */
  protected abstract readBytes(response: ProviderResponse): Steps<ModelReply>;
  abstract forge(content: ForgedContent): RenderedReply;

  get body(): Buffer {
    return (this.#body ??= Buffer.from(this.json.text));
  }
  /** Gemini, Vertex AI and Azure name the model in the path. */
  get model(): string {
    return stringOf(this.json.get(['model'])) || (MODEL_IN_PATH.exec(pathOf(this.url))?.[1] ?? '');
  }
  get messages(): readonly Message[] {
    return this.view.messages;
  }
  get sites(): readonly TextSite[] {
    return this.view.sites;
  }
  get tools(): readonly ToolDeclaration[] {
    return this.view.tools;
  }
  get allowedTools(): string[] | undefined {
    return toolsAllowedBy(this.json.get(['tool_choice']) ?? this.json.get(['function_call']));
  }

  protected get view(): RequestView {
    return (this.#view ??= atOnce(this.#described()));
  }

  *parse(): Steps<void> {
    if (this.#view) return;
    const view = yield* this.#described();
    // Whoever asked in the meantime holds messages and sites that are compared by identity.
    this.#view ??= view;
  }

  *#described(): Steps<RequestView> {
    const view = new RequestView();
    yield;
    void this.json.value;
    yield;
    yield* this.describe(view);
    return view;
  }

  protected get streamed(): boolean {
    return this.json.get(['stream']) === true;
  }

  /** The body, with its conversation as a list. */
  protected get listed(): JsonText {
    return this.json;
  }

  withText(site: TextSite, text: string): ModelRequest {
    return this.withJson(site.structured ? this.json.setRaw(site.path, text) : this.json.set(site.path, text));
  }

  withSystemText(text: string): ModelRequest {
    const first = this.sites.findIndex(({ kind }) => kind === 'system');
    if (first < 0) return this.withNewSystemPrompt(text);
    const after = this.sites.findIndex(({ kind }, index) => index > first && kind !== 'system');
    const site = this.sites.at(after < 0 ? -1 : after - 1) as TextSite;
    const part = site.path.slice(0, -1);
    // A provider caches up to the mark, so the marked part must stay as it is.
    const isMarked = site.path.at(-1) === 'text' && this.json.get([...part, 'cache_control']);
    if (!isMarked) return this.withText(site, `${site.text}\n\n${text}`);
    const empty = JSON.stringify({ type: 'text', text: '' });
    const widened = this.withJson(this.json.append(part.slice(0, -1), [empty]));
    const index = this.json.rawItems(part.slice(0, -1)).length;
    return widened.withText({ kind: 'system', text: '', path: [...part.slice(0, -1), index, 'text'] }, text);
  }

  withoutTools(descriptions: readonly TextSite[]): ModelRequest {
    if (descriptions.length === 0) return this;
    // The last goes first, so that the paths of the others hold.
    const json = descriptions.reduceRight((edited, { path }) => withoutDeclaration(edited, path), this.json);
    const rest = this.withJson(json);
    if (rest.tools.length === 0) return this.withJson(withoutToolSettings(json));
    const isChosen = rest.allowedTools?.some((name) => !rest.tools.some((tool) => tool.name === name));
    return isChosen ? this.withJson(this.withFreeChoice(json)) : rest;
  }

  withModel(model: string): ModelRequest {
    const swapped = this.withJson(this.json.get(['model']) === undefined ? this.json : this.json.set(['model'], model));
    swapped.url = this.urlFor(model);
    return swapped;
  }

  protected urlFor(model: string): string {
    return urlWithModel(this.url, this.model, model);
  }

  *restored(hidden: readonly HiddenTurns[]): Steps<ModelRequest> {
    const list = [this.layout.list];
    let json = this.json;
    for (const { index, turns } of placeHiddenTurns(this.messages, hidden)) {
      const span = this.view.spans.get(this.messages[index] as Message);
      if (!span) continue;
      if (turns.last.results.length > 0) {
        const { turn, results } = yield* this.entriesOf(turns.last);
        json = yield* this.#withResults(json, span.to, turns.last, results);
        yield;
        json = json.splice(list, span.from, span.to - span.from, turn);
      }
      let earlier: string[] = [];
      for (const round of turns.rounds) earlier = earlier.concat(yield* this.#wholeRound(round));
      yield;
      if (earlier.length > 0) json = json.splice(list, span.from, 0, earlier);
    }
    return json === this.json ? this : this.withJson(json);
  }

  *continued(round: Round): Steps<ModelRequest> {
    const entries = yield* this.#wholeRound(round);
    yield;
    const json = this.listed.append([this.layout.list], entries);
    yield;
    return this.withJson(this.withFreeChoice(json));
  }

  readReply(response: ProviderResponse): Steps<ModelReply> {
    return this.readBytes(isSuccess(response.status) ? { ...response, status: 200 } : response);
  }

  *#wholeRound(round: Round): Steps<string[]> {
    const { turn, results } = yield* this.entriesOf(round);
    return [...turn, ...this.#asEntries(results)];
  }

  #asEntries(results: string[]): string[] {
    const { resultsIn } = this.layout;
    return resultsIn ? [`{"role":"user","${resultsIn}":[${results.join(',')}]}`] : results;
  }

  /** Sets Siskin's results among the application's, which begin at entry `at`, in the order of the calls. */
  *#withResults(json: JsonText, at: number, round: Round, results: string[]): Steps<JsonText> {
    const { list, resultsIn } = this.layout;
    const holder: JsonPath = resultsIn ? [list, at, resultsIn] : [list];
    if (!Array.isArray(json.get(holder))) return json.splice([list], at, 0, this.#asEntries(results));
    const positions = new Map(round.reply.calls.filter(isAnswerable).map((call, position) => [call, position]));
    const from = resultsIn ? 0 : at;
    yield;
    const theirs = json.rawItems(holder).slice(from, from + positions.size);
    const all = [...theirs];
    yield* mapInSteps(round.results, ({ call }, index) =>
      all.splice(positions.get(call) ?? 0, 0, results[index] as string),
    );
    return json.splice(holder, from, theirs.length, all);
  }
}

/** A format whose replies are text too. */
export abstract class TextRequest extends JsonRequest {
  protected abstract readText(response: TextResponse): Steps<TextReply>;
  protected abstract forgeText(content: ForgedContent): RenderedText;

  protected *readBytes(response: ProviderResponse): Steps<ModelReply> {
    const reply = yield* this.readText({ ...response, body: textIn(response.body) });
    return {
      ...reply,
      *render(...edits) {
        return inBytes(yield* reply.render(...edits));
      },
    };
  }

  forge(content: ForgedContent): RenderedReply {
    return inBytes(this.forgeText(content));
  }

  /** SDKs differ in whether the base URL holds `/v1`, and the provider's 404 does not say that this is the cause. */
  protected diagnosed(reply: TextReply, { status, path = '' }: TextResponse, route: string): TextReply {
    const isDoubled = path.includes('/v1/v1/');
    const isUsual = path.endsWith(route) || /\/(openai|publishers)\//.test(path);
    if (!reply.failure || status !== 404 || (isUsual && !isDoubled)) return reply;
    const cure = isDoubled ? "take /v1 off the upstream or the application's" : "add /v1 to the application's";
    const hint = `It was asked for ${path}, and the usual route is ${route}: ${cure} base URL.`;
    return { ...reply, failure: { ...reply.failure, cure: hint } };
  }
}
