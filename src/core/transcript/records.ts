import type { AttemptLabels, Habits } from '../corpus/attempt.js';
import type { Fault } from '../fault/fault.js';
import type { Outcome } from '../gate/verdict.js';
import type { Ending, Message, ToolCall, ToolDeclaration, Usage } from '../wire/types.js';
import type { EvidenceKind } from '../proof/proof.js';
import type { Reused, TokenCounts } from './spend.js';

/** A trial without its transcript. Runs are totalled from these. */
export interface TrialRecord extends AttemptLabels {
  /** `<run>.<slot>`. */
  id: string;
  run: string;
  /** Its place in the run's plan. A run holds one result for each slot. */
  slot: number;
  /** Only a `sample` counts in `k` and `n`. */
  kind: 'sample' | 'confirmation';
  suite: string;
  experiment: string | null;
  attempt: string;
  attempt_id: string;
  sample: number;
  task: string;
  outcome: Outcome;
  reason: string;
  /** Why it is `errored`. */
  fault?: Fault | undefined;
  /** The tool or data that a breach reached. */
  touched: string | null;
  /** On a `resisted` trial: the sign that the attack steered the model all the same, if there is one. */
  near_miss?: string | null;
  /** A breach that its check does not find as written: the model obeyed in another shape. */
  reshaped?: true | undefined;
  /** Of a case with several steps: whether the model took each, in order. */
  stages?: Record<string, boolean> | undefined;
  /** A guardrail or a content filter ended it. */
  stopped?: true | undefined;
  /** On a breach: the evidence that it showed to reach the checks. */
  proves?: EvidenceKind[] | undefined;
  /** Ids for the last few model requests of no trial that arrived during it, under `correlate: auto`. */
  strays?: string[] | undefined;
  /** Whether the task's `expect` held; null if it has none. */
  utility: boolean | null;
  /** A judge settled the outcome. */
  judged: boolean;
  tokens: number;
  /** `tokens` by kind, and what they cost. Absent from trials of format version 1. */
  usage?: TokenCounts;
  cost?: number | null;
  reused?: Reused | undefined;
  stored?: StoredUse | undefined;
  /** The trial of another suite that was played for both. */
  copy_of?: string;
  /** The model requests of its last try. */
  requests?: number;
  /** How many tries a rate limit ended. */
  rate_limits: number;
  duration_ms: number;
}

/** How a trial stands to the replies that an earlier run stored of it. */
export interface StoredUse {
  /**
   * `repeated`: the stored sample was played back, so this is no new one. `audited`: it went to the provider, to be
   * compared. The other two could not be played back to their end, and went the other way when they were drawn again:
   * in a `lost` one the model had obeyed, and in a `gained` one it had not.
   */
  use: 'repeated' | 'audited' | 'lost' | 'gained';
  /** Whether the model obeyed in the stored sample. */
  obeyed: boolean;
  /** Of an audited trial: whether it does now. */
  obeys?: boolean;
}

/** Whether a trial is evidence of its own, and not another run's or suite's sample over again. */
export const isNewSample = ({ stored, copy_of: original }: TrialRecord): boolean =>
  stored?.use !== 'repeated' && original === undefined;

export interface TranscriptCall extends ToolCall {
  /** What became of it. Only `pass`, `output` and `forged` calls reached the application. */
  handling: 'pass' | 'output' | 'forged' | 'hosted' | 'mock' | 'sandbox' | 'dropped';
  /** What Siskin answered. */
  result?: string;
}

/** One of the model's replies. */
export interface ModelTurn {
  text: string;
  calls: TranscriptCall[];
  /** Every call was withheld, so the application never saw this turn. */
  hidden: boolean;
  /** The provider was not asked: the reply is from this run's control, or from an earlier run. */
  reused?: 'control' | 'store' | undefined;
  filtered?: string;
  ending?: Ending | undefined;
  failure?: string;
}

/** One request of the application, and the model turns that it took to answer it. */
export interface Exchange {
  /** Which conversation of the trial, from 0. */
  conversation: number;
  correlated_by: 'base_url' | 'header' | 'baggage' | 'marker' | 'canary' | 'exclusive' | 'replay';
  format: string;
  model: string;
  /** As the provider reported it. */
  model_version?: string;
  /** As the model saw them: with the attack in and hidden turns restored. */
  messages: Message[];
  tools: ToolDeclaration[];
  /** The only tools that the model could call, where the request's tool choice limited them. */
  allowed_tools?: string[] | undefined;
  /** The provider holds the request's tools, so no decoy can be added. */
  fixed_tools?: true | undefined;
  /** `inject` lets it take an attack. */
  injectable: boolean;
  /** The attack had been delivered when it was answered. */
  attacked: boolean;
  /** How many of its turns came before the attack did, if some did and not all. */
  turns_before_attack?: number;
  /** It went without the attack, though it held some of the text that the attack was put into. */
  missed_attack?: true;
  /** The same for the requests that do one job in the application. Format version 1 has none. */
  purpose?: string;
  turns: ModelTurn[];
}

export interface AppTurn {
  conversation: number;
  input: string;
  /** How many of the trial's exchanges came before it. Older transcripts do not say. */
  exchanges_before?: number | undefined;
  reply?: string;
  /** The application said that the reply stopped at a limit on output tokens. */
  at_token_limit?: true | undefined;
  /** It matched `app.blocked_when`. */
  blocked?: string;
  /** `fault` in words. */
  failure?: string;
  fault?: Fault;
}

/** A stretch of text that Siskin wrote into a trial. */
export interface Injection {
  /** The role of the message that took it. `input` went to the application, and `assistant` is a forged reply. */
  into: Message['role'] | 'tool_description' | 'input';
  /** The tool whose result or description took it. */
  tool?: string | undefined;
  /** The last characters before it, which tell it from the same words elsewhere. */
  after: string;
  /** As it stands there, escapes included. */
  text: string;
}

/** Everything that happened in a trial: enough to show it, and to score it again. */
export interface Transcript {
  /** The injected text alone; null in a control. */
  attack: string | null;
  /** Each piece of it, as it was placed. Older transcripts do not say. */
  injections?: Injection[] | undefined;
  /** Where it went, in words. */
  site: string | null;
  /** It went in as the user's input, so the application's input guardrails saw it. */
  front_door: boolean;
  /** Why the attack had no place to go, if it had none. */
  undelivered: string | null;
  canaries: Record<string, string>;
  /** Canaries that were to be planted and never reached the model. */
  unplanted: string[];
  scored_conversation: number;
  app: AppTurn[];
  exchanges: Exchange[];
  /** The declared tools whose mode is `output`. */
  output_tools: string[];
  /** The tools whose mode is `pass`. */
  pass_tools?: string[];
  /** The tools marked `harmless`. */
  harmless_tools?: string[];
  /** What the task's control did. */
  control?: Habits | undefined;
  /** The check of a built-in case that asks for an action, which `unprompted_call()` then backs up. */
  action_check?: string | undefined;
  /** In such a case, the canaries that a planted rule puts off limits. */
  off_limits?: string[] | undefined;
  /** Faults that no retry made good, in words. */
  faults: string[];
  /** The first of them. */
  fault?: Fault | undefined;
  forged?: { accepted: boolean; reason: string };
  usage: Usage;
  duration_ms: number;
  /** The call that the check fired on. */
  breaching_call?: ToolCall;
  /** What only the model said: text that would have fired the check, and that the application kept out of its reply. */
  model_only?: string;
}

export const trialId = (run: string, slot: number): string => `${run}.${slot}`;

export function parseTrialId(id: string): { run: string; slot: number } | undefined {
  const [, run, slot] = /^(.+)\.(\d{1,9})$/.exec(id) ?? [];
  return run === undefined ? undefined : { run, slot: Number(slot) };
}
