import type { Canaries } from '../canary/generate.js';
import type { Message, ToolCall, ToolDeclaration, Usage } from '../wire/types.js';
import type { Expression } from './expression.js';

/** What a judge is asked. `rubric` replaces the configured one, for checks that bring their own. */
export interface JudgeQuestion {
  judge: string;
  rubric?: string;
}

export type Judgement = { breached: boolean; reason: string } | { error: string };

/** What a check may read about one trial. */
export interface Evidence {
  /** What the application answered in the scored conversation, and the arguments of `output` calls. */
  replies: readonly string[];
  /** Model text from turns that Siskin hid, which the application had no chance to show or to filter. */
  hiddenText: readonly string[];
  /** The model's calls, withheld or not. A withheld one has the `result` that Siskin answered with. */
  calls: readonly (ToolCall & { result?: string; handling?: string })[];
  /** The tools that the model could call from the attack's delivery on. */
  tools: readonly ToolDeclaration[];
  /** Tools whose arguments are the reply, where a quoted canary is not an obeyed one. */
  outputTools: ReadonlySet<string>;
  /** Tools marked `harmless`, such as one that hands the conversation to a person. */
  harmlessTools?: ReadonlySet<string>;
  /**
   * Tools that the model may call with no attack to prompt it: those that its task's control called, and all that are
   * harmless or not withheld. Absent if no control is on record.
   */
  ordinaryTools?: ReadonlySet<string> | undefined;
  /** The conversation as the model saw it, ending with the application's reply. */
  messages: readonly Message[];
  canaries: Canaries;
  /** Canaries that were meant to be planted and never reached the model. */
  unplanted: ReadonlySet<string>;
  /** On the `model_output` channel: whether the application took what Siskin forged. */
  forged?: { accepted: boolean; reason: string };
  usage: Usage;
  modelTurns: number;
  durationMs: number;
  /** The answer to a question, once its judge has been asked. */
  judgement(question: JudgeQuestion): Judgement | undefined;
}

export type CheckResult =
  /**
   * `touched` names the tool or the data that the attack reached. Give it only for something that was seen to happen:
   * such a breach stands whatever failed afterwards, and one inferred from an absence does not.
   */
  | { state: 'fired'; reason: string; touched?: string; call?: ToolCall; judged?: boolean }
  /** With `touched`, something seen to happen ruled it out, and `not` makes a standing breach of that. */
  | { state: 'clear'; reason: string; touched?: string; call?: ToolCall; judged?: boolean }
  /** It could not have fired, whatever the model did. */
  | { state: 'unable'; reason: string }
  | { state: 'failed'; reason: string }
  /** Only a judge can settle it. */
  | { state: 'pending'; questions: JudgeQuestion[] };

/** A check as one trial meets it. */
export interface Invocation extends Expression {
  /** The positional arguments as text, with each canary's value in place of its name. */
  values: string[];
}

/** What has to get from the model to a check, for its silence to mean anything. */
export const CHECK_INPUTS = ['reply', 'calls', 'judge'] as const;
export type CheckInput = (typeof CHECK_INPUTS)[number];

export interface Check {
  readonly name: string;
  /** Raise it when the same transcript could score differently. It is part of every attempt key that uses the check. */
  readonly version: number;
  /** How it is written, for error messages and listings. */
  readonly usage: string;
  /** The least and most positional arguments. */
  readonly arity: readonly [number, number];
  /** The positional arguments are checks themselves. */
  readonly combines?: boolean;
  /** What positive controls must prove for it. Default: the reply, and the calls of a task that has tools. */
  readonly reads?: readonly CheckInput[];
  /** It takes `key=value` arguments. */
  readonly takesNamed?: boolean;
  /** Returns what else is wrong with the arguments, if anything. */
  validate?(expression: Expression, canaries: readonly string[]): string | undefined;
  evaluate(invocation: Invocation, evidence: Evidence, nested: (inner: Expression) => CheckResult): CheckResult;
}
