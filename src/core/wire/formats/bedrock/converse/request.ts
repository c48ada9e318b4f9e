import { mapInSteps, type Steps } from '../../../../../base/steps.js';
import type { JsonText } from '../../../../../base/json-text.js';
import { objectOf, stringOf } from '../../../../../base/values.js';
import { JsonRequest, type RoundEntries } from '../../../json-request.js';
import type { ThinkingOrigins } from '../../../thinking.js';
import { toolsAllowedBy } from '../../../tool-choice.js';
import type {
  ForgedContent,
  ModelReply,
  ModelRequest,
  ProviderResponse,
  RenderedReply,
  Round,
  TextSite,
  ToolDeclaration,
} from '../../../types.js';
import type { RequestView } from '../../../view.js';
import { withFreeToolChoice } from '../../anthropic/request.js';
import { bedrockRouteOf, bedrockUrlFor } from '../transport/route.js';
import type { ConverseReply } from './blocks.js';
import { describeConverseRequest, MODEL_FIELDS } from './describe.js';
import { forgeConverseReply } from './forge.js';
import { readConverseStream } from './stream-reply.js';
import { readWholeConverseReply } from './whole-reply.js';

const CHOICE = ['toolConfig', 'toolChoice'];

export class ConverseRequest extends JsonRequest {
  constructor(
    json: JsonText,
    url: string,
    private readonly origins: ThinkingOrigins,
  ) {
    super(json, url, { list: 'messages', resultsIn: 'content' });
  }

  override get model(): string {
    return bedrockRouteOf(this.url)?.model ?? '';
  }

  override get allowedTools(): string[] | undefined {
    return toolsAllowedBy(this.json.get([...CHOICE, 'tool']) ?? this.json.get([MODEL_FIELDS, 'tool_choice']));
  }

  protected override urlFor(model: string): string {
    return bedrockUrlFor(this.url, model);
  }

  protected override get streamed(): boolean {
    return bedrockRouteOf(this.url)?.isStreamed ?? false;
  }

  override withText(site: TextSite, text: string): ModelRequest {
    const json = site.structured ? this.json.setRaw(site.path, text) : this.json.set(site.path, text);
    return this.withJson(this.origins.withoutStale(json, { ...site, text }));
  }

  /** A block of its own comes after any `cachePoint`, and outside any `guardContent`. */
  override withSystemText(text: string): ModelRequest {
    return this.withNewSystemPrompt(text);
  }

  withTool({ name, description, parameters = { type: 'object' } }: ToolDeclaration): ModelRequest {
    // Bedrock refuses an empty description.
    const toolSpec = { name, description: description || name, inputSchema: { json: parameters } };
    const json = this.json.append(['toolConfig', 'tools'], [JSON.stringify({ toolSpec })]);
    return this.withJson(this.origins.withoutStale(json, { kind: 'tool_description', text: toolSpec.description }));
  }

  forge(content: ForgedContent): RenderedReply {
    return forgeConverseReply(content, this.streamed);
  }

  protected *readBytes(response: ProviderResponse): Steps<ModelReply> {
    const isStream = this.streamed && response.status === 200;
    const reply = yield* isStream ? readConverseStream(response.body) : readWholeConverseReply(response);
    this.origins.record(this, reply.blocks);
    return reply;
  }

  protected withJson(json: JsonText): ConverseRequest {
    return new ConverseRequest(json, this.url, this.origins);
  }

  protected withNewSystemPrompt(text: string): ModelRequest {
    const json = this.json.append(['system'], [JSON.stringify({ text })]);
    return this.withJson(this.origins.withoutStale(json, { kind: 'system', text }));
  }

  protected withFreeChoice(json: JsonText): JsonText {
    const { any, tool } = objectOf(json.get(CHOICE));
    return withFreeToolChoice((any ?? tool) ? json.set(CHOICE, { auto: {} }) : json, [MODEL_FIELDS]);
  }

  /** Bedrock refuses blank text, though models write it. */
  protected *entriesOf({ reply, results }: Round): Steps<RoundEntries> {
    const { blocks } = reply as ConverseReply;
    const content = blocks.filter(({ value }) => !('text' in value) || stringOf(value.text).trim() !== '');
    return {
      turn: [`{"role":"assistant","content":[${content.map(({ raw }) => raw).join(',')}]}`],
      results: yield* mapInSteps(results, ({ call, text }) =>
        JSON.stringify({ toolResult: { toolUseId: call.id, content: [{ text: text.trim() ? text : '(no output)' }] } }),
      ),
    };
  }

  protected describe(view: RequestView): Steps<void> {
    return describeConverseRequest(this.json, view);
  }
}
