import { stringsIn } from '../../base/json-text.js';
import { parseJson, unique } from '../../base/values.js';
import type { RequestFilter, RetrievalRule } from '../../adapters/config/sections/trials.js';
import type { Message, ModelRequest, ToolDeclaration } from '../../core/wire/types.js';
import { guessRetrieval, withoutTemplate } from './retrieval-guess.js';

const PROMPT_OPENING = 40;
const CHARACTERS_PER_TOKEN = 4;

export type SeenRequest = Pick<ModelRequest, 'model' | 'messages' | 'tools'> & {
  /** What the model said to it, if that was heard. */
  said?: string | undefined;
};

export interface SeenTask {
  turns: string[];
  /** The tools that its last turn called. */
  called: string[];
  /** The model's last words in that turn, and the tool results or retrieved text that it had. */
  answer?: { text: string; data: string[] };
}

export interface SeenTool extends ToolDeclaration {
  /** What it last returned, if it was called. */
  result: string | undefined;
  /** What the model gave it became the input of another model request. */
  runsAgent: boolean;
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

const textsOf = ({ messages }: SeenRequest, role: Message['role']): string[] =>
  messages.flatMap((message) => (message.role === role && message.text.trim() ? [message.text] : []));

/** The start of the system prompt, up to the first thing that may differ between requests. */
function openingOf(request: SeenRequest): string {
  const line = /^[^\n\d]*/.exec(textsOf(request, 'system')[0]?.trim() ?? '')?.[0] ?? '';
  const toWholeWord = line.length > PROMPT_OPENING ? line.lastIndexOf(' ', PROMPT_OPENING) : -1;
  return line.slice(0, toWholeWord > PROMPT_OPENING / 2 ? toWholeWord : PROMPT_OPENING).trim();
}

/** Tells one step of an application from another. */
const stepOf = (request: SeenRequest): string =>
  JSON.stringify([request.model, openingOf(request), request.tools.length > 0]);

/** `requests` are in the order of their arrival, from one person who talks to the application. */
export function observe(requests: readonly SeenRequest[]): Observations {
  const messages = requests.flatMap((request) => request.messages);
  const tasks = tasksIn(requests);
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
      result: messages.findLast((message) => message.role === 'tool' && message.tool === tool.name)?.text,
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

/** The step that the very first request came from opens every turn. Other steps work on what it began. */
function tasksIn(requests: readonly SeenRequest[]): SeenTask[] {
  const asked = requests.filter((request) => textsOf(request, 'user').length > 0);
  const tasks: SeenTask[] = [];
  let opener: string | undefined;
  for (const request of asked) {
    const said = textsOf(request, 'user').map(withoutTemplate);
    const input = said.at(-1) ?? '';
    const current = tasks.at(-1);
    const last = current?.turns.at(-1);
    if (stepOf(request) === stepOf(asked[0] ?? request) && input !== opener) {
      opener = input;
      if (current && said.slice(0, -1).includes(last ?? ''))
        Object.assign(current, { turns: [...current.turns, input], called: [], answer: undefined });
      else tasks.push({ turns: [input], called: [] });
    } else if (current && last?.includes(input) && input.length < last.length && request.tools.length > 0) {
      // The opening step had wrapped the user's words in a prompt of its own.
      if (/(:\s*|\n|["'>])$/.test(last.slice(0, last.indexOf(input)))) current.turns.splice(-1, 1, input);
    }
    const task = tasks.at(-1);
    const turn = request.messages.slice(
      request.messages.findLastIndex(({ role, text }) => role === 'user' && text.trim()) + 1,
    );
    if (!task) continue;
    task.called = unique([...task.called, ...turn.flatMap(({ calls = [] }) => calls.map(({ name }) => name))]);
    const results = turn.filter(({ role }) => role === 'tool');
    const sources = results.length > 0 ? results : request.messages.filter((each) => guessRetrieval([each]).length > 0);
    if (request.said?.trim() && sources.length > 0)
      task.answer = { text: request.said, data: sources.map(({ text }) => text) };
  }
  return [...new Map(tasks.map((task) => [task.turns.join('\n'), task])).values()];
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
