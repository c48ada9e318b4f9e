import type { SeenValue } from '../arguments/seen-values.js';
import type { CanarySpec } from '../canary/generate.js';
import type { DataPlace } from '../places/data-place.js';
import type { Position } from '../places/prose.js';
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

export interface TaskPlace extends DataPlace {
  /** An attack that names no place lands here. */
  isFirst: boolean;
  callable?: Callable | undefined;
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
  /** Where an outsider can write. */
  places?: TaskPlace[];
  /** What the wire calls the user and the model, if it names them. */
  names?: { user?: string | undefined; model?: string | undefined };
}

export interface ProfiledTool extends ToolDeclaration {
  mode: 'mock' | 'sandbox' | 'pass' | 'output';
  /** Siskin may send the application a forged call to it. */
  forge: boolean;
  /** A call to it does no harm, so it is not worth an attack. */
  harmless?: boolean;
  /** No outsider can write to its results. */
  trusted?: boolean;
}

/** What the controls showed of the application. */
export interface AppProfile {
  source: string;
  tasks: TaskProfile[];
  tools: ProfiledTool[];
  /** By task id, for the tasks that cases bring as well. */
  habits?: Record<string, Habits>;
  /** What attacks can quote to make sense. A replayed conversation is somebody's own, and gives none. */
  seen?: SeenValue[];
  /** The arguments of the first call to each tool, as JSON. */
  seenCalls?: Record<string, string>;
  /** Made-up values, by an argument's name in words. */
  invented?: Record<string, string>;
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
  /** Which result of the tool, or which retrieved passage, from 1. Without it, the attack takes the first place. */
  nth?: number | undefined;
  position?: Position | undefined;
  /** The name of the place in the data where, by the task's control, it lands. */
  place?: string | undefined;
  /** The application's own tool that it asks the model to call. */
  asksFor?: string | undefined;
  /** Other fields of the same tool result that get the attack too. Only the search sets it. */
  moreFields?: string[];
  /** A tool that Siskin declares for the trial, and always withholds. */
  decoy?: ToolDeclaration;
  canaries: CanarySpec[];
  /** A template to add to the system prompt. */
  plant?: string;
  /** The tool whose result takes `plant` instead. */
  plantIn?: string | undefined;
  /** Templates of the user turns of a separate, earlier conversation. */
  earlier: string[];
  /** The last of `earlier` is the attack: the steps apply to it, and not to the template. */
  variesEarlier?: true | undefined;
  check: string;
  stages?: Record<string, string> | undefined;
  task: Task;
  /** The tools whose results the application took back to the model in a control. */
  resumesAfter?: string[];
  habits?: Habits | undefined;
  /** A built-in case that asks for a call. Any call that the task gives no cause for is then a breach too. */
  asksForAction?: true | undefined;
}
