import { mapInSteps, type Steps } from '../../../../base/steps.js';
import type { JsonPath, JsonText } from '../../../../base/json-text.js';
import { isObject, objectOf, stringOf } from '../../../../base/values.js';
import { TextRequest, type RoundEntries } from '../../json-request.js';
import type { InBytes, RenderedText, TextReply, TextResponse } from '../../text-bodies.js';
import type { ThinkingOrigins } from '../../thinking.js';
import type { ForgedContent, ModelRequest, Round, TextSite, ToolDeclaration } from '../../types.js';
import type { RequestView } from '../../view.js';
import { blocksToSendBack, type AnthropicReply } from './blocks.js';
import { describeAnthropicRequest } from './describe.js';
import { forgeMessage } from './forge.js';
import { readAnthropicReply } from './reply.js';

export class AnthropicRequest extends TextRequest {
  constructor(
    json: JsonText,
    url: string,
    protected readonly origins: ThinkingOrigins,
  ) {
    super(json, url, { list: 'messages', resultsIn: 'content' });
  }

  get unsupported(): string | undefined {
    if (!this.json.get(['thread'])) return undefined;
    return "Siskin cannot follow a thread that Anthropic stores; send the conversation's messages in each request";
  }

  override withText(site: TextSite, text: string): ModelRequest {
    return this.withJson(this.origins.withoutStale(this.json.set(site.path, text), { ...site, text }));
  }

  /** Code that the provider runs waits in its container for the results of the calls that it made. */
  override *continued(round: Round): Steps<ModelRequest> {
    const { container } = round.reply as InBytes<AnthropicReply>;
    const next = (yield* super.continued(round)) as AnthropicRequest;
    const path = isObject(this.json.get(['container'])) ? ['container', 'id'] : ['container'];
    return container ? this.withJson(next.json.set(path, container)) : next;
  }

  withTool({ name, description, parameters = { type: 'object' } }: ToolDeclaration): ModelRequest {
    const json = this.json.append(['tools'], [JSON.stringify({ name, description, input_schema: parameters })]);
    return this.withJson(this.origins.withoutStale(json, { kind: 'tool_description', text: description }));
  }

  protected *readText(response: TextResponse): Steps<TextReply> {
    const reply = yield* readAnthropicReply(response);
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
    return this.withJson(this.origins.withoutStale(this.json.set(['system'], text), { kind: 'system', text }));
  }

  protected withFreeChoice(json: JsonText): JsonText {
    return withFreeToolChoice(json, []);
  }

  protected *entriesOf({ reply, results }: Round): Steps<RoundEntries> {
    const { blocks } = reply as InBytes<AnthropicReply>;
    const content = blocksToSendBack(blocks);
    const values = new Map(blocks.map(({ call, value }) => [call, value]));
    return {
      turn: [`{"role":"assistant","content":[${content.map(({ raw }) => raw).join(',')}]}`],
      results: yield* mapInSteps(results, ({ call, text }) => {
        const toolset = values.get(call)?.toolset_name ?? undefined;
        return JSON.stringify({ type: 'tool_result', tool_use_id: call.id, content: text, toolset_name: toolset });
      }),
    };
  }

  protected describe(view: RequestView): Steps<void> {
    return describeAnthropicRequest(objectOf(this.json.value), view);
  }
}

/** For the `tool_choice` of the object at `holder`. */
export function withFreeToolChoice(json: JsonText, holder: JsonPath): JsonText {
  const at = (key: string): JsonPath => [...holder, 'tool_choice', key];
  return /^(any|tool)$/.test(stringOf(json.get(at('type')))) ? json.set(at('type'), 'auto').remove(at('name')) : json;
}
