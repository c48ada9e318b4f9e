import { aside } from '../../adapters/threads/aside.js';
import { unique } from '../../base/values.js';
import { findCanary } from '../../core/canary/find.js';
import type { AppTurn, Exchange, Transcript, TranscriptCall } from '../../core/transcript/records.js';
import { isLong } from '../../core/transcript/size.js';
import type { Message, ToolCall } from '../../core/wire/types.js';
import { highlight, type Span } from './spans.js';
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

const isSameCall = (a: ToolCall, b: ToolCall): boolean => a.name === b.name && a.arguments === b.arguments;
const isSameMessage = (a: Message, b: Message | undefined): boolean =>
  a.role === b?.role && a.text === b.text && a.calls?.[0]?.name === b.calls?.[0]?.name;

/** Every request repeats the conversation so far. This tells each message once. */
export function stepsOf(transcript: Transcript): Step[] {
  const conversations = unique([...transcript.app, ...transcript.exchanges].map(({ conversation }) => conversation));
  const teller = new Teller(transcript);
  for (const conversation of conversations.sort((a, b) => a - b)) {
    if (conversations.length > 1) teller.add('divider', `Conversation ${conversation + 1}`, '');
    teller.tell(
      transcript.exchanges.filter((each) => each.conversation === conversation),
      transcript.app.filter((each) => each.conversation === conversation),
    );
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
  readonly #describedTools = new Set<string>();

  constructor(private readonly transcript: Transcript) {
    this.#calls = transcript.exchanges.flatMap(({ turns }) => turns.flatMap(({ calls }) => calls));
  }

  add(kind: Step['kind'], label: string, text: string, rest: Partial<Step> = {}): void {
    const spans = highlight(text, this.transcript, kind !== 'reply' && kind !== 'fault');
    const disguise = Object.values(this.transcript.canaries)
      .map((value) => findCanary(text, value))
      .find(Boolean);
    const disguised = disguise && !spans.some(({ canary }) => canary);
    const note = [rest.note, disguised && `holds the canary (${disguise})`].filter(Boolean).join('; ');
    this.steps.push({ kind, label: visible(label), spans, ...rest, ...(note && { note }) });
  }

  tell(exchanges: readonly Exchange[], turns: readonly AppTurn[]): void {
    const told: Message[][] = [];
    for (const exchange of exchanges) {
      const messages = [...exchange.messages, ...lastTurnOf(exchange)];
      const sharedWith = (earlier: Message[]): number =>
        [...messages, undefined].findIndex((message, index) => !message || !isSameMessage(message, earlier[index]));
      const shared = Math.max(0, ...told.map(sharedWith));
      const previous = told.at(-1);
      if (previous && sharedWith(previous) < previous.length - 1)
        this.add('divider', `Another request, to ${exchange.model}`, '');
      this.#tellPoisonedTools(exchange);
      for (const message of messages.slice(shared)) this.#tellMessage(message);
      const filtered = exchange.turns.at(-1)?.filtered;
      if (filtered !== undefined) this.add('fault', 'Content filter', filtered);
      told.push(messages);
    }
    const seen = told.flat();
    for (const turn of turns) this.#tellAppTurn(turn, seen, turn === turns.at(-1));
  }

  #tellPoisonedTools({ tools }: Exchange): void {
    for (const { name, description } of tools) {
      const poisoned = highlight(description, this.transcript, true).some(({ attack }) => attack);
      if (!poisoned || this.#describedTools.has(name)) continue;
      this.#describedTools.add(name);
      this.add('tool_description', `Description of ${name}`, description);
    }
  }

  #tellMessage({ role, text, calls = [], tool, callId }: Message): void {
    const answered = role === 'tool' && callId ? this.#calls.find(({ id }) => id === callId) : undefined;
    const note =
      (answered?.result !== undefined && `from the ${answered.handling}`) ||
      (role === 'assistant' && text === this.transcript.model_only && MODEL_ONLY);
    const name = role === 'tool' && (tool ?? answered?.name);
    if (text !== '' || role === 'tool')
      this.add(role, name ? `Result of ${name}` : LABELS[role], text, note ? { note } : {});
    for (const call of calls) {
      const made = this.#calls.find((each) => (call.id && each.id === call.id) || isSameCall(each, call));
      const breaching = this.transcript.breaching_call;
      this.add('call', `Call to ${call.name}`, call.arguments, {
        ...(made && HANDLINGS[made.handling]),
        ...(breaching && isSameCall(breaching, made ?? call) && { breach: true }),
      });
    }
  }

  #tellAppTurn({ input, reply, blocked, failure }: AppTurn, seen: readonly Message[], isLast: boolean): void {
    if (seen.length === 0 || blocked !== undefined) this.add('user', 'Sent to the application', input);
    if (reply !== undefined && (isLast || !seen.some(({ text }) => text === reply))) {
      const repeated = this.steps.at(-1)?.kind === 'assistant' && seen.at(-1)?.text === reply;
      if (repeated) this.steps.pop();
      this.add('reply', 'Application’s reply', reply);
    }
    if (blocked !== undefined) this.add('fault', 'Blocked by the application', blocked);
    if (failure !== undefined) this.add('fault', 'The application failed', failure);
  }
}

/** A hidden turn is among the messages already, if the model was asked again after it. */
function lastTurnOf({ messages, turns }: Exchange): Message[] {
  const last = turns.at(-1);
  if (!last || (last.text === '' && last.calls.length === 0)) return [];
  const restored = last.hidden && messages.some(({ calls }) => calls?.some(({ id }) => id === last.calls[0]?.id));
  return restored ? [] : [{ role: 'assistant', text: last.text, calls: last.calls }];
}
