import { mapInSteps, type Steps } from '../../../../base/steps.js';
import type { JsonText } from '../../../../base/json-text.js';
import { arrayOf, objectOf, parseJson, stringOf } from '../../../../base/values.js';
import { textParts } from '../../content.js';
import { TextRequest, type RoundEntries } from '../../json-request.js';
import type { InBytes, RenderedText, TextReply, TextResponse } from '../../text-bodies.js';
import type { ForgedContent, ModelRequest, Round, ToolCall, ToolDeclaration } from '../../types.js';
import type { RequestView } from '../../view.js';
import { callsOf } from '../chat/calls.js';
import { readOllamaReply, type OllamaReply } from './reply.js';

export class OllamaRequest extends TextRequest {
  constructor(json: JsonText, url: string) {
    super(json, url, { list: 'messages' });
  }

  /** Ollama has no tool choice, and ignores one that is sent. */
  override get allowedTools(): undefined {
    return undefined;
  }

  protected override get streamed(): boolean {
    return this.json.get(['stream']) !== false;
  }

  withTool({ name, description, parameters }: ToolDeclaration): ModelRequest {
    const tool = { type: 'function', function: { name, description, parameters } };
    return this.withJson(this.json.append(['tools'], [JSON.stringify(tool)]));
  }

  protected readText(response: TextResponse): Steps<TextReply> {
    return readOllamaReply(response, this.streamed);
  }

  protected forgeText(content: ForgedContent): RenderedText {
    const said = 'text' in content ? { content: content.text } : { content: '', tool_calls: [entryOf(content.call)] };
    const line = (message: object, more: object): string =>
      JSON.stringify({
        model: this.model,
        created_at: new Date(0).toISOString(),
        message: { role: 'assistant', ...message },
        ...more,
      });
    const end = { done: true, done_reason: 'stop' };
    if (!this.streamed) return { contentType: 'application/json', body: line(said, end) };
    // Some clients read nothing but the counts from the last line.
    const body = `${line(said, { done: false })}\n${line({ content: '' }, end)}\n`;
    return { contentType: 'application/x-ndjson', body };
  }

  protected withJson(json: JsonText): OllamaRequest {
    return new OllamaRequest(json, this.url);
  }

  protected withNewSystemPrompt(text: string): ModelRequest {
    return this.withJson(this.json.splice(['messages'], 0, 0, [JSON.stringify({ role: 'system', content: text })]));
  }

  protected withFreeChoice(json: JsonText): JsonText {
    return json;
  }

  protected *entriesOf({ reply, results }: Round): Steps<RoundEntries> {
    return {
      turn: [(reply as InBytes<OllamaReply>).turn()],
      results: yield* mapInSteps(results, ({ call, text }) =>
        JSON.stringify({ role: 'tool', content: text, tool_name: call.name, tool_call_id: call.id || undefined }),
      ),
    };
  }

  protected *describe(view: RequestView): Steps<void> {
    const body = objectOf(this.json.value);
    // A result need not name its call or its tool, and then goes with the call in its position.
    let [calls, answered]: [ToolCall[], number] = [[], 0];
    for (const [index, message] of arrayOf(body.messages).map(objectOf).entries()) {
      yield;
      const role = stringOf(message.role).toLowerCase();
      const parts = textParts(message.content, ['messages', index, 'content']);
      if (role === 'assistant') {
        [calls, answered] = [callsOf(message), 0];
        view.reply(index, parts, calls);
      } else if (role === 'tool') {
        const next = calls[answered++];
        const name = stringOf(message.tool_name) || stringOf(message.name) || (next?.name ?? '');
        view.answer(stringOf(message.tool_call_id) || (next?.name === name ? next.id : ''), name, parts);
      } else view.say(role === 'system' ? 'system' : 'user', parts);
    }
    for (const [index, tool] of arrayOf(body.tools).entries()) {
      yield;
      const declared = objectOf(objectOf(tool).function);
      view.declare(stringOf(declared.name), declared, ['tools', index, 'function'], declared.parameters);
    }
  }
}

const entryOf = ({ id, name, arguments: written }: ToolCall): object => ({
  id,
  function: { index: 0, name, arguments: parseJson(written) },
});
