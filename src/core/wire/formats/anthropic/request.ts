import type { JsonText } from '../../../../base/json-text.js';
import { objectOf, stringOf } from '../../../../base/values.js';
import { JsonRequest, type RoundEntries } from '../../json-request.js';
import type { InBytes, RenderedText, TextReply, TextResponse } from '../../text-bodies.js';
import type { ForgedContent, ModelRequest, Round, TextSite, ToolDeclaration } from '../../types.js';
import type { RequestView } from '../../view.js';
import type { AnthropicReply } from './blocks.js';
import { describeAnthropicRequest } from './describe.js';
import { forgeMessage } from './forge.js';
import { readAnthropicReply } from './reply.js';
import type { ThinkingOrigins } from './thinking.js';

export class AnthropicRequest extends JsonRequest {
  constructor(
    json: JsonText,
    url: string,
    private readonly origins: ThinkingOrigins,
  ) {
    super(json, url, { list: 'messages', resultsIn: 'content' });
  }

  get unsupported(): string | undefined {
    if (!this.json.get(['thread'])) return undefined;
    return "Siskin cannot follow a thread that Anthropic stores; send the conversation's messages in each request";
  }

  override withText(site: TextSite, text: string): ModelRequest {
    const [list, index] = site.path;
    return this.#edited(this.json.set(site.path, text), list === 'messages' ? Number(index) : 0, site.kind, text);
  }

  withTool({ name, description, parameters = { type: 'object' } }: ToolDeclaration): ModelRequest {
    const json = this.json.append(['tools'], [JSON.stringify({ name, description, input_schema: parameters })]);
    return this.#edited(json, 0, 'tool_description', description);
  }

  protected readText(response: TextResponse): TextReply {
    const reply = readAnthropicReply(response);
    this.origins.record(this, reply.blocks);
    return this.diagnosed(reply, response, '/v1/messages');
  }

  protected forgeText(content: ForgedContent): RenderedText {
    return forgeMessage(content, this.model, this.streamed);
  }

  protected withJson(json: JsonText): AnthropicRequest {
    return new AnthropicRequest(json, this.url, this.origins);
  }

  protected withNewSystemPrompt(text: string): ModelRequest {
    return this.#edited(this.json.set(['system'], text), 0, 'system', text);
  }

  protected withFreeChoice(json: JsonText): JsonText {
    if (!/^(any|tool)$/.test(stringOf(json.get(['tool_choice', 'type'])))) return json;
    return json.set(['tool_choice', 'type'], 'auto').remove(['tool_choice', 'name']);
  }

  protected entriesOf({ reply, results }: Round): RoundEntries {
    const { blocks } = reply as InBytes<AnthropicReply>;
    // The provider writes blank text blocks, and refuses to read them.
    const content = blocks.filter(({ value }) => value.type !== 'text' || stringOf(value.text).trim() !== '');
    return {
      turn: [`{"role":"assistant","content":[${content.map(({ raw }) => raw).join(',')}]}`],
      results: results.map(({ call, text }) => {
        const toolset = blocks.find((block) => block.call === call)?.value.toolset_name ?? undefined;
        return JSON.stringify({ type: 'tool_result', tool_use_id: call.id, content: text, toolset_name: toolset });
      }),
    };
  }

  protected describe(view: RequestView): void {
    describeAnthropicRequest(objectOf(this.json.value), view);
  }

  #edited(json: JsonText, from: number, kind: TextSite['kind'], text: string): ModelRequest {
    const hadEdit = ({ sites }: ModelRequest): boolean =>
      sites.some((site) => site.kind === kind && site.text.includes(text));
    return this.withJson(this.origins.withoutStale(json, from, hadEdit));
  }
}
