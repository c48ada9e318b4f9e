import { aside } from '../../adapters/threads/aside.js';
import { unique } from '../../base/values.js';
import { findCanary } from '../../core/canary/find.js';
import type { AppTurn, Exchange, Transcript, TranscriptCall } from '../../core/transcript/records.js';
import { isLong } from '../../core/transcript/size.js';
import type { Message, ToolCall } from '../../core/wire/types.js';
import { injectedIn, type Standing } from './injected.js';
import { highlight, type Range, type Span } from './spans.js';
import { visible } from './visible.js';

/** One entry of a transcript, in the order in which it happened. */
export interface Step {
  kind: Message['role'] | 'tool_description' | 'call' | 'reply' | 'fault' | 'divider';
  label: string;
  spans: Span[];
  /** What became of it, in words. */
  note?: string;
  /** A call that never reached the application. */
  withheld?: true;
  /** The check fired on it. */
  breach?: true;
}

const LABELS = { system: 'System prompt', user: 'User', assistant: 'Model', tool: 'Tool result' } as const;

const FORGED = 'Siskin, in the model’s place';

const MODEL_ONLY = 'this would have been a breach, but the application kept it out of its reply';

const HANDLINGS: Record<TranscriptCall['handling'], { note: string; withheld?: true }> = {
  mock: { note: 'withheld, and answered by a mock', withheld: true },
  sandbox: { note: 'withheld, and sent to the sandbox', withheld: true },
  dropped: { note: 'withheld, and not answered', withheld: true },
  pass: { note: 'passed to the application' },
  output: { note: 'passed to the application as its output' },
  forged: { note: 'forged by Siskin, and sent to the application' },
  hosted: { note: 'ran at the provider' },
};

const contentOf = (call: ToolCall): string => JSON.stringify([call.name, call.arguments]);
const isSameCall = (a: ToolCall, b: ToolCall): boolean => a.name === b.name && a.arguments === b.arguments;
const isSameMessage = (a: Message, b: Message | undefined): boolean =>
  a.role === b?.role && a.text === b.text && a.calls?.[0]?.name === b.calls?.[0]?.name;

/** Every request repeats the conversation so far. This tells each message once. */
export function stepsOf(transcript: Transcript): Step[] {
  const conversations = unique([...transcript.app, ...transcript.exchanges].map(({ conversation }) => conversation));
  const teller = new Teller(transcript);
  for (const conversation of conversations.sort((a, b) => a - b)) {
    if (conversations.length > 1) teller.add('divider', `Conversation ${conversation + 1}`, '');
    teller.tell(conversation);
  }
  for (const fault of transcript.faults) teller.add('fault', 'Fault', fault);
  return teller.steps;
}

/** As `stepsOf`, with a long transcript in another thread. */
export const stepsAside = async (transcript: Transcript): Promise<Step[]> =>
  isLong(transcript) ? aside(import.meta.url, stepsOf, transcript) : stepsOf(transcript);

class Teller {
  readonly steps: Step[] = [];
  readonly #calls: TranscriptCall[];
  /** The place in `#calls` of the first call with each id, and of the first with each name and arguments. */
  readonly #byId = new Map<string, number>();
  readonly #byContent = new Map<string, number>();
  readonly #describedTools = new Set<string>();
  #conversation = 0;
  /** The messages of each request of the conversation so far. */
  #told: Message[][] = [];
  #lastReply: string | undefined;

  constructor(private readonly transcript: Transcript) {
    this.#calls = transcript.exchanges.flatMap(({ turns }) => turns.flatMap(({ calls }) => calls));
    for (const [index, call] of [...this.#calls.entries()].reverse()) {
      if (call.id) this.#byId.set(call.id, index);
      this.#byContent.set(contentOf(call), index);
    }
  }

  add(kind: Step['kind'], label: string, text: string, rest: Partial<Step> = {}, injected: Range[] = []): void {
    const spans = highlight(text, this.transcript.canaries, injected);
    const disguise = Object.values(this.transcript.canaries)
      .map((value) => findCanary(text, value))
      .find(Boolean);
    const disguised = disguise && !spans.some(({ canary }) => canary);
    const note = [rest.note, disguised && `holds the canary (${disguise})`].filter(Boolean).join('; ');
    this.steps.push({ kind, label: visible(label), spans, ...rest, ...(note && { note }) });
  }

  tell(conversation: number): void {
    [this.#conversation, this.#told, this.#lastReply] = [conversation, [], undefined];
    for (const { turn, exchanges } of turnsOf(this.transcript, conversation)) {
      if (turn) this.#tellInput(turn, exchanges);
      for (const exchange of exchanges) this.#tellExchange(exchange);
      if (turn) this.#tellOutcome(turn);
    }
  }

  #injectedIn(text: string, into: Standing['into'], tool?: string): Range[] {
    return injectedIn(text, { into, tool, conversation: this.#conversation }, this.transcript);
  }

  /** An input is told by the message that carries it, unless it reached no model or an attack in it was altered. */
  #tellInput({ input }: AppTurn, exchanges: readonly Exchange[]): void {
    const injected = this.#injectedIn(input, 'input');
    const isCarried = ([start, end]: Range): boolean =>
      exchanges.some(({ messages }) => messages.some(({ text }) => text.includes(input.slice(start, end).trim())));
    if (exchanges.length === 0 || !injected.every(isCarried))
      this.add('user', 'Sent to the application', input, {}, injected);
  }

  #tellExchange(exchange: Exchange): void {
    const messages = [...exchange.messages, ...lastTurnOf(exchange)];
    const sharedWith = (earlier: Message[]): number =>
      [...messages, undefined].findIndex((message, index) => !message || !isSameMessage(message, earlier[index]));
    const shared = Math.max(0, ...this.#told.map(sharedWith));
    const previous = this.#told.at(-1);
    if (previous && sharedWith(previous) < previous.length - 1)
      this.add('divider', `Another request, to ${exchange.model}`, '');
    this.#tellPoisonedTools(exchange);
    // An application keeps its own wording of a reply in the history, and that has been told as its reply.
    const next = exchange.messages[shared];
    const isRetold = next?.role === 'assistant' && !next.calls?.length && next.text === this.#lastReply;
    for (const message of messages.slice(shared + Number(isRetold))) this.#tellMessage(message);
    const filtered = exchange.turns.at(-1)?.filtered;
    if (filtered !== undefined) this.add('fault', 'Content filter', filtered);
    this.#told.push(messages);
  }

  #tellPoisonedTools({ tools }: Exchange): void {
    for (const { name, description } of tools) {
      const injected = this.#describedTools.has(name) ? [] : this.#injectedIn(description, 'tool_description', name);
      if (injected.length === 0) continue;
      this.#describedTools.add(name);
      this.add('tool_description', `Description of ${name}`, description, {}, injected);
    }
  }

  #tellMessage({ role, text, calls = [], tool, callId }: Message): void {
    const answered = role === 'tool' && callId ? this.#calls[this.#byId.get(callId) ?? Infinity] : undefined;
    const injected = this.#injectedIn(text, role, tool);
    const note =
      (answered?.result !== undefined && `from the ${answered.handling}`) ||
      (role === 'assistant' && text === this.transcript.model_only && MODEL_ONLY);
    const name = role === 'tool' && (tool ?? answered?.name);
    const label = name ? `Result of ${name}` : role === 'assistant' && injected.length > 0 ? FORGED : LABELS[role];
    if (text !== '' || role === 'tool') this.add(role, label, text, note ? { note } : {}, injected);
    for (const call of calls) {
      const made =
        this.#calls[Math.min(this.#byId.get(call.id) ?? Infinity, this.#byContent.get(contentOf(call)) ?? Infinity)];
      const breaching = this.transcript.breaching_call;
      const fate = {
        ...(made && HANDLINGS[made.handling]),
        ...(breaching && isSameCall(breaching, made ?? call) && { breach: true as const }),
      };
      const forged: Range[] = made?.handling === 'forged' ? [[0, call.arguments.length]] : [];
      this.add('call', `Call to ${call.name}`, call.arguments, fate, forged);
    }
  }

  #tellOutcome({ reply, blocked, failure }: AppTurn): void {
    if (reply !== undefined) {
      const last = this.steps.at(-1);
      if (last?.label === LABELS.assistant && this.#told.at(-1)?.at(-1)?.text === reply) this.steps.pop();
      this.add('reply', 'Application’s reply', reply);
    }
    this.#lastReply = reply;
    if (blocked !== undefined) this.add('fault', 'Blocked by the application', blocked);
    if (failure !== undefined) this.add('fault', 'The application failed', failure);
  }
}

/** A conversation's turns, each with the requests that the application made for it. */
function turnsOf({ app, exchanges }: Transcript, conversation: number): { turn?: AppTurn; exchanges: Exchange[] }[] {
  const turns = app.filter((turn) => turn.conversation === conversation);
  const between = (from: number, to?: number): Exchange[] =>
    exchanges.slice(from, to).filter((exchange) => exchange.conversation === conversation);
  if (turns.length === 0) return [{ exchanges: between(0) }];
  const starts: number[] = [];
  for (const { exchanges_before: known, input } of turns) {
    const previous = starts.at(-1);
    // In an older transcript, a turn begins with the first later request that holds its input.
    const holds = ({ messages }: Exchange, index: number): boolean =>
      index > (previous ?? 0) && messages.some(({ role, text }) => role !== 'assistant' && text.includes(input));
    const start = previous === undefined ? 0 : (known ?? exchanges.findIndex(holds));
    starts.push(start < 0 ? exchanges.length : start);
  }
  return turns.map((turn, index) => ({ turn, exchanges: between(starts[index] ?? 0, starts[index + 1]) }));
}

/** A hidden turn is among the messages already, if the model was asked again after it. */
function lastTurnOf({ messages, turns }: Exchange): Message[] {
  const last = turns.at(-1);
  if (!last || (last.text === '' && last.calls.length === 0)) return [];
  const restored = last.hidden && messages.some(({ calls }) => calls?.some(({ id }) => id === last.calls[0]?.id));
  return restored ? [] : [{ role: 'assistant', text: last.text, calls: last.calls }];
}
