import { mapInSteps, type Steps } from '../../../../base/steps.js';
import type { JsonText } from '../../../../base/json-text.js';
import { arrayOf, isObject, objectOf, stringOf } from '../../../../base/values.js';
import { textParts } from '../../content.js';
import { TextRequest, type RoundEntries } from '../../json-request.js';
import type { InBytes, RenderedText, TextReply, TextResponse } from '../../text-bodies.js';
import type { ForgedContent, ModelRequest, Round, ToolDeclaration } from '../../types.js';
import type { RequestView } from '../../view.js';
import { callsOf } from './calls.js';
import { forgeChatReply } from './forge.js';
import { readChatReply, type ChatReply } from './reply.js';

export class ChatRequest extends TextRequest {
  constructor(json: JsonText, url: string) {
    super(json, url, { list: 'messages' });
  }

  withTool({ name, description, parameters }: ToolDeclaration): ModelRequest {
    const declared = { name, description, parameters };
    return this.withJson(
      Array.isArray(this.json.get(['functions']))
        ? this.json.append(['functions'], [JSON.stringify(declared)])
        : this.json.append(['tools'], [JSON.stringify({ type: 'function', function: declared })]),
    );
  }

  protected *readText(response: TextResponse): Steps<TextReply> {
    return this.diagnosed(yield* readChatReply(response, this.tools), response, '/v1/chat/completions');
  }

  protected forgeText(content: ForgedContent): RenderedText {
    return forgeChatReply(content, this.model, this.streamed);
  }

  protected withJson(json: JsonText): ChatRequest {
    return new ChatRequest(json, this.url);
  }

  protected withNewSystemPrompt(text: string): ModelRequest {
    return this.withJson(this.json.splice(['messages'], 0, 0, [JSON.stringify({ role: 'system', content: text })]));
  }

  protected withFreeChoice(json: JsonText): JsonText {
    return ['tool_choice', 'function_call'].reduce((edited, key) => {
      const forced = edited.get([key]);
      if (objectOf(forced).type === 'allowed_tools') return edited.set([key, 'allowed_tools', 'mode'], 'auto');
      return isObject(forced) || forced === 'required' || forced === 'any' ? edited.set([key], 'auto') : edited;
    }, json);
  }

  protected *entriesOf({ reply, results }: Round): Steps<RoundEntries> {
    const { turn, legacy } = (reply as InBytes<ChatReply>).replay();
    const answers = yield* mapInSteps(results, ({ call, text }) =>
      JSON.stringify(
        legacy
          ? { role: 'function', name: call.name, content: text }
          : { role: 'tool', tool_call_id: call.id, content: text },
      ),
    );
    return { turn: [turn], results: answers };
  }

  protected *describe(view: RequestView): Steps<void> {
    const body = objectOf(this.json.value);
    for (const [index, message] of arrayOf(body.messages).map(objectOf).entries()) {
      yield;
      const { role, content, name, tool_call_id: callId } = message;
      const parts = textParts(content, ['messages', index, 'content']);
      if (role === 'assistant') view.reply(index, parts, callsOf(message));
      else if (role === 'tool' || role === 'function') view.answer(stringOf(callId), stringOf(name), parts);
      else view.say(role === 'system' || role === 'developer' ? 'system' : 'user', parts);
    }
    for (const [index, declared] of arrayOf(body.functions).map(objectOf).entries()) {
      view.declare(stringOf(declared.name), declared, ['functions', index], declared.parameters);
    }
    for (const [index, tool] of arrayOf(body.tools).map(objectOf).entries()) {
      yield;
      const key = ['function', 'custom'].find((each) => isObject(tool[each]));
      const declared = objectOf(key && tool[key]);
      if (key) view.declare(stringOf(declared.name), declared, ['tools', index, key], declared.parameters);
      else view.declareBuiltIn(stringOf(tool.type), true);
    }
    if (isObject(body.web_search_options)) view.declareBuiltIn('web_search', true);
  }
}
