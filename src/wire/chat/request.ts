import { JsonText } from '../../base/json-text.js';
import { arrayOf, isObject, objectOf, stringOf, type JsonObject } from '../../base/values.js';
import { placeHiddenTurns } from '../hidden-turns.js';
import type {
  HiddenTurns,
  Message,
  ModelReply,
  ModelRequest,
  ProviderResponse,
  RenderedReply,
  Round,
  TextSite,
  ToolCall,
  ToolDeclaration,
} from '../types.js';
import { callsOf, contentText, textParts } from './content.js';
import { forgeChatReply } from './forge.js';
import { readChatReply, type ChatReply } from './reply.js';

const ROLES = new Map<unknown, Message['role']>([
  ['system', 'system'],
  ['developer', 'system'],
  ['assistant', 'assistant'],
  ['tool', 'tool'],
  ['function', 'tool'],
]);

export class ChatRequest implements ModelRequest {
  #view: { messages: Message[]; sites: TextSite[]; tools: ToolDeclaration[] } | undefined;

  private constructor(private readonly json: JsonText) {}

  static read(body: string): ChatRequest {
    const json = new JsonText(body);
    if (!Array.isArray(json.get(['messages']))) throw new Error('it has no list of messages');
    return new ChatRequest(json);
  }

  get body(): string {
    return this.json.text;
  }
  get model(): string {
    return stringOf(this.json.get(['model']));
  }
  get messages(): Message[] {
    return (this.#view ??= viewOf(objectOf(this.json.value))).messages;
  }
  get sites(): TextSite[] {
    return (this.#view ??= viewOf(objectOf(this.json.value))).sites;
  }
  get tools(): ToolDeclaration[] {
    return (this.#view ??= viewOf(objectOf(this.json.value))).tools;
  }

  withText(site: TextSite, text: string): ModelRequest {
    return new ChatRequest(this.json.set(site.path, text));
  }

  withSystemText(text: string): ModelRequest {
    const site = this.sites.find(({ kind }) => kind === 'system');
    if (site) return this.withText(site, `${site.text}\n\n${text}`);
    return new ChatRequest(this.json.splice(['messages'], 0, 0, [JSON.stringify({ role: 'system', content: text })]));
  }

  withTool({ name, description, parameters }: ToolDeclaration): ModelRequest {
    const declared = { name, description, parameters };
    return new ChatRequest(
      Array.isArray(this.json.get(['functions']))
        ? this.json.append(['functions'], [JSON.stringify(declared)])
        : this.json.append(['tools'], [JSON.stringify({ type: 'function', function: declared })]),
    );
  }

  restored(hidden: readonly HiddenTurns[]): ModelRequest {
    let json = this.json;
    for (const { index, turns } of placeHiddenTurns(this.messages, hidden)) {
      const mixed = turns.last.results.length > 0;
      const rounds = mixed ? [...turns.rounds, turns.last] : turns.rounds;
      json = json.splice(['messages'], index, mixed ? 1 : 0, rounds.flatMap(messagesOf));
    }
    return json === this.json ? this : new ChatRequest(json);
  }

  continued(round: Round): ModelRequest {
    let json = this.json.append(['messages'], messagesOf(round));
    for (const key of ['tool_choice', 'function_call']) {
      const forced = json.get([key]);
      if (objectOf(forced).type === 'allowed_tools') json = json.set([key, 'allowed_tools', 'mode'], 'auto');
      else if (isObject(forced) || forced === 'required' || forced === 'any') json = json.set([key], 'auto');
    }
    return new ChatRequest(json);
  }

  readReply(response: ProviderResponse): ModelReply {
    return readChatReply(response, this.tools);
  }

  forge(content: { text: string } | { call: ToolCall }): RenderedReply {
    return forgeChatReply(content, this.model, this.json.get(['stream']) === true);
  }
}

function messagesOf({ reply, results }: Round): string[] {
  const { turn, legacy } = (reply as ChatReply).replay();
  const answers = results.map(({ call, text }) =>
    legacy
      ? { role: 'function', name: call.name, content: text }
      : { role: 'tool', tool_call_id: call.id, content: text },
  );
  return [turn, ...answers.map((answer) => JSON.stringify(answer))];
}

function viewOf(body: JsonObject): { messages: Message[]; sites: TextSite[]; tools: ToolDeclaration[] } {
  const sites: TextSite[] = [];
  const toolByCall = new Map<string, string>();
  const messages = arrayOf(body.messages).map((entry, index): Message => {
    const raw = objectOf(entry);
    const role = ROLES.get(raw.role) ?? 'user';
    const calls = callsOf(raw);
    for (const call of calls) toolByCall.set(call.id, call.name);
    const callId = stringOf(raw.tool_call_id);
    const answers = role === 'tool' ? { callId, tool: toolByCall.get(callId) ?? stringOf(raw.name) } : {};
    for (const part of textParts(raw.content, ['messages', index, 'content'])) {
      sites.push({ kind: role, ...part, ...answers });
    }
    return { role, text: contentText(raw.content), ...(calls.length > 0 && { calls }), ...answers };
  });

  const tools: ToolDeclaration[] = [];
  const declare = (declared: JsonObject, path: (string | number)[]): void => {
    const [name, description] = [stringOf(declared.name), stringOf(declared.description)];
    tools.push({ name, description, parameters: declared.parameters });
    sites.push({ kind: 'tool_description', text: description, path: [...path, 'description'], tool: name });
  };
  arrayOf(body.functions).forEach((entry, index) => declare(objectOf(entry), ['functions', index]));
  arrayOf(body.tools).forEach((entry, index) => {
    const tool = objectOf(entry);
    const key = ['function', 'custom'].find((each) => isObject(tool[each]));
    if (key) declare(objectOf(tool[key]), ['tools', index, key]);
    else tools.push({ name: stringOf(tool.type), description: '', hosted: true });
  });
  if (isObject(body.web_search_options)) tools.push({ name: 'web_search', description: '', hosted: true });
  return { messages, sites, tools };
}
