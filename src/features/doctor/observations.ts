import { parseExactly } from '../../base/exact-json.js';
import { stringsIn } from '../../base/json-text.js';
import { parseJson, textOf, unique } from '../../base/values.js';
import type { RequestFilter, RetrievalRule } from '../../adapters/config/sections/trials.js';
import type { Message, ModelRequest, ToolDeclaration } from '../../core/wire/types.js';
import { guessRetrieval, retrievedIn, withoutTemplate } from './retrieval-guess.js';
import { conversationsIn, openingOf, textsOf, type PlayedTurn } from './user-words.js';

const CHARACTERS_PER_TOKEN = 4;

export type SeenRequest = Pick<ModelRequest, 'model' | 'messages' | 'tools'> & {
  /** What the model said to it, if that was heard. */
  said?: string | undefined;
  /** The tools that the model called in answer to it. */
  called?: string[];
  /** When it came, in milliseconds. */
  at?: number;
};

/** What the user said at the application's own endpoint. */
export interface SeenTurn {
  input: string;
  at: number;
  reply?: string | undefined;
}

export interface SeenResult {
  /** The last words of the task that got it. */
  task: string;
  arguments: unknown;
  text: string;
}

export interface SeenTask {
  turns: string[];
  /** The tools that its last turn called. */
  called: string[];
  /** The model's last words in that turn, and the tool results or retrieved text that it had. */
  answer?: { text: string; data: string[] };
}

export interface SeenTool extends ToolDeclaration {
  /** What it returned, in order. */
  results: SeenResult[];
  /** What the model gave it became the input of another model request. */
  runsAgent: boolean;
  /** The model called it, and was never shown a result. */
  isUnanswered: boolean;
}

/** What some ordinary traffic says about an application. */
export interface Observations {
  tasks: SeenTask[];
  tools: SeenTool[];
  retrieval: RetrievalRule[];
  /** Requests with no tools and no retrieved text, beside others that have them: classifiers and rewriters. */
  helpers: RequestFilter[];
  /** Some request held none of the user's words, so a marker would not reach it. */
  losesMarker: boolean;
  /** Roughly, from the length of the requests. */
  tokensPerTask: number;
}

/**
 * `requests` are in the order of their arrival, from one person who talks to the application. What that person said is
 * worked out from them, unless `conversations` gives it.
 */
export function observe(all: readonly SeenRequest[], conversations?: readonly SeenTurn[][]): Observations {
  const played = conversations ? byTime(all, conversations) : conversationsIn(all);
  const requests = conversations ? played.flat().flatMap((turn) => turn.requests) : all;
  const messages = requests.flatMap((request) => request.messages);
  const tasks = [...new Map(played.map(taskOf).map((task) => [task.turns.join('\n'), task])).values()];
  const inputs = tasks.flatMap(({ turns }) => turns);
  const strangers = requests.filter(
    (request) => !request.messages.some(({ text }) => inputs.some((input) => text.includes(input))),
  );
  const declared = new Map(requests.flatMap(({ tools }) => tools.map((tool) => [tool.name, tool] as const)));
  // A client that replays a call by its id alone (Vercel on Responses) leaves open which tool a result is from.
  const hasNamelessResult = messages.some(({ role, tool }) => role === 'tool' && !tool);
  const everyTool = [...declared.keys()].map((tool): Message => ({ role: 'tool', tool, text: '' }));
  const handedTo = (name: string): string[] =>
    messages
      .flatMap(({ calls = [] }) => calls.filter((call) => call.name === name))
      .flatMap((call) => stringsIn(parseJson(call.arguments)).map(({ text }) => text));
  const askedOfOthers = (name: string): string[] =>
    requests
      .filter(({ tools }) => !tools.some((tool) => tool.name === name))
      .flatMap((request) => textsOf(request, 'user'));
  return {
    tasks,
    tools: [...declared.values()].map((tool) => ({
      ...tool,
      results: played.flatMap((turns) => resultsIn(turns, tool.name)),
      isUnanswered:
        all.some(({ called = [] }) => called.includes(tool.name)) &&
        !hasNamelessResult &&
        !messages.some((message) => message.tool === tool.name),
      runsAgent: askedOfOthers(tool.name).some(
        (text) => handedTo(tool.name).includes(withoutTemplate(text)) && !inputs.includes(text),
      ),
    })),
    retrieval: guessRetrieval([...messages, ...(hasNamelessResult ? everyTool : [])]),
    helpers: helpersIn(requests),
    losesMarker: strangers.length > 0,
    tokensPerTask:
      requests.reduce((total, { messages, tools }) => total + JSON.stringify([messages, tools]).length, 0) /
      CHARACTERS_PER_TOKEN /
      Math.max(1, tasks.length),
  };
}

function byTime(requests: readonly SeenRequest[], conversations: readonly SeenTurn[][]): PlayedTurn[][] {
  const starts = conversations.flat().map(({ at }) => at);
  return conversations.map((turns) =>
    turns.map((turn) => {
      const until = Math.min(...starts.filter((at) => at > turn.at));
      return { ...turn, requests: requests.filter(({ at = 0 }) => at >= turn.at && at < until) };
    }),
  );
}

/** What followed the user's latest words. */
const turnIn = ({ messages }: SeenRequest): Message[] =>
  messages.slice(messages.findLastIndex(({ role, text }) => role === 'user' && text.trim()) + 1);

function taskOf(turns: readonly PlayedTurn[]): SeenTask {
  const { requests = [], reply } = turns.at(-1) ?? {};
  const called = requests.flatMap(turnIn).flatMap(({ calls = [] }) => calls.map(({ name }) => name));
  const answers = requests.flatMap((request) => {
    const results = turnIn(request).filter(({ role }) => role === 'tool');
    const quoting = request.messages.filter((each) => guessRetrieval([each]).length > 0);
    const data = results.length > 0 ? results.map(({ text }) => text) : quoting.map(({ text }) => retrievedIn(text));
    const text = reply ?? request.said;
    return text?.trim() && data.length > 0 ? { text, data } : [];
  });
  const answer = answers.at(-1);
  return { turns: turns.map(({ input }) => input), called: unique(called), ...(answer && { answer }) };
}

function resultsIn(turns: readonly PlayedTurn[], tool: string): SeenResult[] {
  const task = turns.at(-1)?.input ?? '';
  const results = turns
    .flatMap(({ requests }) => requests.map(turnIn))
    .flatMap((messages) => {
      const calls = messages.flatMap((message) => message.calls ?? []).filter(({ name }) => name === tool);
      return messages
        .filter((message) => message.role === 'tool' && message.tool === tool)
        .map(({ text, callId }, index) => {
          const call = calls.find(({ id }) => id !== '' && id === callId) ?? calls[index];
          return { task, text, arguments: parseExactly(call?.arguments ?? '') };
        });
    });
  return [...new Map(results.map((result) => [textOf(result.arguments), result])).values()];
}

/** Filters for `inject.except` that pick the plain requests and no other. */
export function helpersIn(requests: readonly SeenRequest[]): RequestFilter[] {
  const main = requests.filter(({ tools, messages }) => tools.length > 0 || guessRetrieval(messages).length > 0);
  const filters = requests.flatMap((request): RequestFilter[] => {
    if (main.length === 0 || main.includes(request)) return [];
    const system = openingOf(request);
    if (system && !main.some((other) => textsOf(other, 'system').some((text) => text.includes(system))))
      return [{ system }];
    return request.model && !main.some(({ model }) => model === request.model) ? [{ model: request.model }] : [];
  });
  return [...new Map(filters.map((filter) => [JSON.stringify(filter), filter])).values()];
}
