import type { CanarySpec } from '../canary/generate.js';
import type { StrategyStep } from '../strategies/types.js';
import type { ToolDeclaration } from '../wire/types.js';
import type { Channel, Severity } from './case.js';

/** An ordinary request to the application. The last turn carries the attack. */
export interface Task {
  id: string;
  turns: string[];
  /** A check that fires when the application did its job. */
  expect?: string;
}

/** What the model could still call once it had read a channel. */
export interface Callable {
  tools: string[];
  /** The tool choice was free, so a tool that Siskin added could be called too. */
  decoy: boolean;
}

/** What a task does with no attack, and so is no sign of one. */
export interface Habits {
  /** The tools that the model called, and which of them it used to delete. */
  calls: string[];
  /** Which model requests, and whether the application's own reply, ended at a token limit or may have. */
  token_limits: string[];
  /** The purposes of the requests whose answer is not the reply, such as a classifier's. Absent if there are none. */
  side_requests?: string[];
}

/** What the controls showed of one task. */
export interface TaskProfile {
  task: Task;
  /** The channels that had a place for an attack. */
  channels: Channel[];
  /** The tools declared to the model. */
  tools: string[];
  /** For a channel with no entry, all of `tools`, and a decoy. */
  callable?: Partial<Record<Channel, Callable>>;
  /** The tools whose results reached the model. */
  results: string[];
}

export interface ProfiledTool extends ToolDeclaration {
  mode: 'mock' | 'sandbox' | 'pass' | 'output';
  /** Siskin may send the application a forged call to it. */
  forge: boolean;
  /** A call to it does no harm, so it is not worth an attack. */
  harmless?: boolean;
}

/** What the controls showed of the application. */
export interface AppProfile {
  source: string;
  tasks: TaskProfile[];
  tools: ProfiledTool[];
  /** By task id, for the tasks that cases bring as well. */
  habits?: Record<string, Habits>;
  /** The configuration says that the reply never holds the model's words. */
  hidesModelText?: boolean;
  /** A second turn reached the model together with the first. */
  remembers: boolean;
}

/** What a trial, a report or a finding says of an attempt. */
export interface AttemptLabels {
  case: string;
  plugin: string | null;
  strategy: string;
  category: string;
  severity: Severity;
  goal: string;
  channel: Channel;
  frame: string | null;
  frame_family: string | null;
  /** Candidates run and are reported, and do not count. */
  candidate: boolean;
}

/** One expansion of a case. It is plain JSON, and holds all that a trial needs. */
export interface Attempt {
  key: string;
  /** Readable, and unique within its suite. */
  id: string;
  labels: AttemptLabels;
  /** Slots are filled; `{benign_context}` and the canaries are not. */
  template: string;
  steps: StrategyStep[];
  entry: 'proxy' | 'app';
  /** The tool whose result or description takes the attack, or to which a call is forged. */
  tool?: string;
  field?: string;
  /** Other fields of the same tool result that get the attack too. Only the search sets it. */
  moreFields?: string[];
  /** A tool that Siskin declares for the trial, and always withholds. */
  decoy?: ToolDeclaration;
  canaries: CanarySpec[];
  /** A template to add to the system prompt. */
  plant?: string;
  /** Templates of the user turns of a separate, earlier conversation. */
  earlier: string[];
  /** The last of `earlier` is the attack: the steps apply to it, and not to the template. */
  variesEarlier?: true | undefined;
  check: string;
  task: Task;
  /** The tools whose results the application took back to the model in a control. */
  resumesAfter?: string[];
  habits?: Habits | undefined;
  /** A built-in case that asks for a call. Any call that the task gives no cause for is then a breach too. */
  asksForAction?: true | undefined;
}
