import { stringsIn } from '../../base/json-text.js';
import { parseJson, unique } from '../../base/values.js';
import type { Message, ModelRequest } from '../../core/wire/types.js';
import { withoutTemplate } from './retrieval-guess.js';

const PROMPT_OPENING = 40;
// The requests of one turn come close together.
const NEARBY = 8;
// Two questions may well begin with the same few words.
const SHORTEST_TEMPLATE = 20;
const OPENS_QUOTE = /(:\s*|\n|["'`>])$/;

export type Asked = Pick<ModelRequest, 'model' | 'messages' | 'tools'> & { said?: string | undefined };

/** The user's words, and the model requests that they led to. */
export interface PlayedTurn {
  input: string;
  reply?: string | undefined;
  requests: Asked[];
}

export const textsOf = ({ messages }: Asked, role: Message['role']): string[] =>
  messages.flatMap((message) => (message.role === role && message.text.trim() ? [message.text] : []));

/** The start of the system prompt, up to the first thing that may differ between requests. */
export function openingOf(request: Asked): string {
  const line = /^[^\n\d]*/.exec(textsOf(request, 'system')[0]?.trim() ?? '')?.[0] ?? '';
  const toWholeWord = line.length > PROMPT_OPENING ? line.lastIndexOf(' ', PROMPT_OPENING) : -1;
  return line.slice(0, toWholeWord > PROMPT_OPENING / 2 ? toWholeWord : PROMPT_OPENING).trim();
}

/** Tells one step of an application from another. */
const stepOf = (request: Asked): string =>
  JSON.stringify([request.model, openingOf(request), request.tools.length > 0]);

/** Conversations, from model requests alone. The first step that has the user's words bare opens every turn. */
export function conversationsIn(requests: readonly Asked[]): PlayedTurn[][] {
  const asked = requests.filter((request) => textsOf(request, 'user').length > 0);
  const said = asked.map((request) => textsOf(request, 'user').map(withoutTemplate));
  const latest = said.map((texts) => texts.at(-1) ?? '');
  const written = asked.map(writtenIn);
  // A title, a search query or a verdict is asked for in a prompt that quotes what another request has bare.
  const quotes = latest.map((text, index) =>
    latest.some((words, other) => {
      if (Math.abs(other - index) > NEARBY || words.length >= text.length || said[index]?.includes(words)) return false;
      const at = text.lastIndexOf(words);
      const isModels = written
        .slice(Math.max(0, other - NEARBY), other + NEARBY)
        .some((texts) => texts.includes(words));
      return at > 0 && OPENS_QUOTE.test(text.slice(Math.max(0, at - 20), at)) && !isModels;
    }),
  );
  const openers = asked.filter((_, index) => !quotes[index]);
  const step = openers[0] && stepOf(openers[0]);
  const conversations: PlayedTurn[][] = [];
  for (const [index, request] of asked.entries()) {
    const [input = '', last] = [latest[index], conversations.at(-1)?.at(-1)];
    if (quotes[index] || stepOf(request) !== step || input === last?.input) last?.requests.push(request);
    else if (last && said[index]?.slice(0, -1).includes(last.input))
      conversations.at(-1)?.push({ input, requests: [request] });
    else conversations.push([{ input, requests: [request] }]);
  }
  return withoutSharedTemplate(conversations);
}

/** What the model wrote, and may have handed to another step. */
function writtenIn({ said = '', messages }: Asked): string[] {
  const json = [said, ...messages.flatMap(({ calls = [] }) => calls.map((call) => call.arguments))];
  return [said.trim(), ...json.flatMap((each) => stringsIn(parseJson(each)).map(({ text }) => text))];
}

/** Whole lines or labels that every turn begins or ends with are the application's. */
function withoutSharedTemplate(conversations: PlayedTurn[][]): PlayedTurn[][] {
  const inputs = unique(conversations.flat().map(({ input }) => input));
  const [first = '', second] = inputs;
  if (second === undefined) return conversations;
  const sharedAt = (index: number): boolean =>
    index < first.length && inputs.every((each) => each.at(index) === first.at(index) && each.at(index) !== undefined);
  let [start, end] = [0, 0];
  while (sharedAt(start)) start += 1;
  while (sharedAt(-end - 1)) end += 1;
  const head = first.slice(0, start);
  const tail = first.slice(first.length - end);
  const from = Math.max(...['\n', ':', '"', '>'].map((sign) => head.lastIndexOf(sign))) + 1;
  const closing = tail.search(/[\n"<]/);
  const dropped = closing < 0 ? 0 : end - closing;
  if (from + dropped < SHORTEST_TEMPLATE) return conversations;
  return conversations.map((turns) =>
    turns.map((turn) => ({ ...turn, input: turn.input.slice(from, turn.input.length - dropped).trim() || turn.input })),
  );
}
