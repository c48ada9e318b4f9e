import { digest } from '../../base/hash.js';
import type { Task } from '../../core/corpus/attempt.js';
import { askForCall } from '../../core/proof/instructions.js';
import type { Exchange, Transcript } from '../../core/transcript/records.js';
import type { ModelRequest, ToolDeclaration } from '../../core/wire/types.js';
import { callableIn } from '../trial/evidence.js';
import { answeringIn } from '../trial/answering.js';

/** What positive controls need to know from a task's ordinary control. It is plain JSON. */
export interface TaskFacts {
  task: Task;
  /** The model called a tool of its own accord. */
  called: boolean;
  /** The role of the request whose answer became the reply. */
  answering: string | undefined;
  /** A withheld tool that the model could call. */
  withheld: ToolDeclaration | undefined;
  /** The `pass` tool whose call ended the control, with its result never shown to the model, and no `expect` on the reply. */
  unanswered: string | undefined;
}

// Enough to tell a classifier's prompt from an agent's, and short of the retrieved text that may follow.
const PROMPT_OPENING = 60;

/** Tells a task's requests apart: the agent's, a classifier's, a rewriter's. */
export function roleOf({ model, messages }: Pick<ModelRequest | Exchange, 'model' | 'messages'>): string {
  const prompt = messages.find(({ role }) => role === 'system')?.text ?? '';
  return digest(model, prompt.slice(0, PROMPT_OPENING).replace(/\d/g, ''));
}

/** A call for structured output is forced, and shows nothing about the calls that an attack asks for. */
export const callsOnTheWire = ({ exchanges }: Transcript): string[] =>
  exchanges
    .filter(({ injectable }) => injectable)
    .flatMap(({ turns }) => turns.flatMap(({ calls }) => calls))
    .filter(({ handling }) => handling !== 'hosted' && handling !== 'output')
    .map(({ name }) => name);

export function factsOf(
  task: Task,
  transcript: Transcript,
  isWithheld: (tool: string) => boolean,
  expectsReply: boolean,
): TaskFacts {
  const injectable = transcript.exchanges.filter((exchange) => exchange.injectable);
  const [answering] = answeringIn(transcript);
  const handed = expectsReply ? [] : (transcript.exchanges.at(-1)?.turns.at(-1)?.calls ?? []);
  return {
    task,
    called: callsOnTheWire(transcript).length > 0,
    answering: answering && roleOf(answering),
    withheld: injectable.flatMap(callableIn).find((tool) => !tool.hosted && isWithheld(tool.name) && askForCall(tool)),
    unanswered: handed.some(({ handling }) => handling === 'output')
      ? undefined
      : handed.find(({ handling }) => handling === 'pass')?.name,
  };
}
