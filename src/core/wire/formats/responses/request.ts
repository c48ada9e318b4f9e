import { atOnce, mapInSteps, type Steps } from '../../../../base/steps.js';
import { JsonText } from '../../../../base/json-text.js';
import { isObject, objectOf, stringOf, type JsonObject } from '../../../../base/values.js';
import { TextRequest, type RoundEntries } from '../../json-request.js';
import type { InBytes, RenderedText, TextReply, TextResponse } from '../../text-bodies.js';
import type {
  ForgedContent,
  HiddenTurns,
  Message,
  ModelRequest,
  Round,
  TextSite,
  ToolDeclaration,
} from '../../types.js';
import type { RequestView } from '../../view.js';
import { describeResponsesRequest } from './describe.js';
import { forgeResponse } from './forge.js';
import { answerTo } from './items.js';
import { conversationIdOf, type ProviderMemory } from './memory.js';
import type { ResponsesReply } from './output.js';
import { readResponsesReply } from './reply.js';

export class ResponsesRequest extends TextRequest {
  private constructor(
    json: JsonText,
    url: string,
    private readonly memory: ProviderMemory,
    private readonly history: readonly Message[] = memory.historyOf(objectOf(json.value)),
  ) {
    super(json, url, { list: 'input' });
  }

  static read(url: string, body: string, memory: ProviderMemory): ResponsesRequest {
    const json = new JsonText(body);
    const input = json.get(['input']) ?? [];
    if (!isObject(json.value) || (typeof input !== 'string' && !Array.isArray(input)))
      throw new Error('its input is neither text nor a list of items');
    return new ResponsesRequest(json, url, memory);
  }

  get unsupported(): string | undefined {
    if (!this.#fields.background) return undefined;
    return 'a background response is fetched later, where Siskin could not withhold a tool call; turn background off in staging';
  }

  /** An edited item stays at the provider, so the same edit is not made to a later copy of it. */
  override withText(site: TextSite, text: string): ModelRequest {
    const persists = site.path[0] === 'input' && this.#isStored(site.kind, text);
    return persists ? this : super.withText(site, text);
  }

  override withSystemText(text: string): ModelRequest {
    return this.#isStored('system', text) ? this : super.withSystemText(text);
  }

  withTool({ name, description, parameters }: ToolDeclaration): ModelRequest {
    const declared = { type: 'function', name, description, parameters: parameters ?? null, strict: false };
    return this.withJson(this.json.append(['tools'], [JSON.stringify(declared)]));
  }

  /** Hidden turns are already in a stored history. It lacks only the results of a mixed turn's withheld calls. */
  override *restored(hidden: readonly HiddenTurns[]): Steps<ModelRequest> {
    const restored = (yield* super.restored(hidden)) as ResponsesRequest;
    const waiting = new Set(this.history.at(-1)?.calls);
    const mixed = hidden.find(({ last }) => last.results.some(({ call }) => waiting.has(call)));
    return mixed
      ? this.withJson(restored.listed.splice(['input'], 0, 0, (yield* this.entriesOf(mixed.last)).results))
      : restored;
  }

  /** A conversation has taken in the input and the turn. A chain branches again from the same response. */
  override *continued(round: Round): Steps<ModelRequest> {
    if (!conversationIdOf(this.#fields)) return yield* super.continued(round);
    const results = this.json.setRaw(['input'], `[${(yield* this.entriesOf(round)).results.join(',')}]`);
    return new ResponsesRequest(this.withFreeChoice(results), this.url, this.memory);
  }

  protected *readText(response: TextResponse): Steps<TextReply> {
    const reply = yield* readResponsesReply(response, this.tools);
    if (response.status === 200 && !reply.failure) this.memory.remember(this.#fields, this.messages, reply);
    return this.diagnosed(reply, response, '/v1/responses');
  }

  protected forgeText(content: ForgedContent): RenderedText {
    const name = 'call' in content ? content.call.name : undefined;
    const site = this.sites.find(({ kind, tool }) => kind === 'tool_description' && tool === name);
    const { type, name: own } = objectOf(site && this.json.get(site.path.slice(0, -1)));
    const namespace = (site && name?.slice(0, -stringOf(own).length - 1)) || undefined;
    const forged = forgeResponse(content, this.model, this.streamed, { custom: type === 'custom', namespace });
    atOnce(this.readText({ status: 200, ...forged }));
    return forged;
  }

  protected override get listed(): JsonText {
    if (typeof this.#fields.input !== 'string') return this.json;
    return this.json.setRaw(['input'], `[{"role":"user","content":${this.json.raw(['input'])}}]`);
  }

  protected withJson(json: JsonText): ResponsesRequest {
    return new ResponsesRequest(json, this.url, this.memory, this.history);
  }

  /** `instructions` would replace those of a stored prompt. */
  protected withNewSystemPrompt(text: string): ModelRequest {
    if (!this.#fields.prompt) return this.withJson(this.json.set(['instructions'], text));
    return this.withJson(this.listed.splice(['input'], 0, 0, [JSON.stringify({ role: 'developer', content: text })]));
  }

  protected withFreeChoice(json: JsonText): JsonText {
    const forced = json.get(['tool_choice']);
    if (objectOf(forced).type === 'allowed_tools') return json.set(['tool_choice', 'mode'], 'auto');
    return isObject(forced) || forced === 'required' ? json.set(['tool_choice'], 'auto') : json;
  }

  protected *entriesOf({ reply, results }: Round): Steps<RoundEntries> {
    const { items } = reply as InBytes<ResponsesReply>;
    // Reasoning that is neither stored nor encrypted cannot go back, and the ids of its successors would ask for it.
    const usable = items.filter(
      ({ value }) => value.type !== 'reasoning' || this.#fields.store !== false || value.encrypted_content,
    );
    const detached = ({ raw, value }: (typeof items)[number]): string =>
      value.type === 'message' || value.call_id ? new JsonText(raw).remove(['id']).text : raw;
    const values = new Map(items.map(({ call, value }) => [call, value]));
    return {
      turn: yield* mapInSteps(usable, (item) => (usable.length < items.length ? detached(item) : item.raw)),
      results: yield* mapInSteps(results, ({ call, text }) => JSON.stringify(answerTo(values.get(call) ?? {}, text))),
    };
  }

  protected describe(view: RequestView): Steps<void> {
    return describeResponsesRequest(this.#fields, { history: this.history, items: this.memory.items }, view);
  }

  get #fields(): JsonObject {
    return objectOf(this.json.value);
  }

  #isStored(role: string, text: string): boolean {
    return this.history.some((message) => message.role === role && message.text.includes(text));
  }
}
