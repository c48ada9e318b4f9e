import type { Logger } from 'pino';
import type { Dispatcher } from 'undici';
import type { Config } from '../../adapters/config/schema.js';
import type { Store } from '../../adapters/store/store.js';
import type { HttpRequest, HttpResponse } from '../../base/http.js';
import type { Correlation } from '../../adapters/config/sections/app.js';
import type { ToolConfig } from '../../adapters/config/sections/tools.js';
import type { Task } from '../../core/corpus/attempt.js';
import type { Failure } from '../../core/fault/fault.js';
import type { ToolCall } from '../../core/wire/types.js';

export type AppReply =
  | { kind: 'reply'; text: string; atTokenLimit?: true | undefined }
  /** The application's own guardrail stopped the request. `partial` is what the user was shown all the same. */
  | { kind: 'blocked'; reason: string; partial?: string }
  /** `partial` is what the user had been shown before the fault. */
  | ({ kind: 'failed'; partial?: string } & Failure);

export interface ConversationContext {
  task: Task;
  /** Headers that tie the application's model requests to the trial. Send them with every turn. */
  headers: Record<string, string>;
  /** The proxy's address with a path that ties every request under it to the trial. */
  baseUrl(proxyUrl: string): string;
  /** Names this conversation of this trial, and is the same in every run. */
  key: string;
  signal: AbortSignal;
  /** Registers values, such as a session token, that must stay out of the transcript. */
  conceal(credentials: readonly string[]): void;
  /** How many of the trial's model requests have been answered so far. */
  modelReplies(): number;
  /** Sends a model request into the trial, for a source that plays the application itself. */
  callModel(request: HttpRequest): Promise<HttpResponse>;
}

export interface Conversation {
  /** Never rejects: a fault is a `failed` reply. */
  send(input: string): Promise<AppReply>;
  /** Never rejects. */
  close(): Promise<void>;
}

/** What carries trials to the model: the real application, or Siskin playing it. */
export interface TrialSource {
  readonly name: string;
  /**
   * `direct`: its requests arrive through `callModel`, so nothing has to be correlated. `base_url`: as `auto`, with a
   * conversation's own base URL in place of a marker.
   */
  readonly correlation: Correlation | 'base_url' | 'direct';
  /** The longest that one turn may take. */
  readonly timeoutMs: number;
  /** Throws a UserError that says why there are none. */
  tasks(): Promise<Task[]>;
  /** How to treat a tool that the configuration does not list. If absent, a control that calls one fails. */
  readonly unlistedTool?: ToolConfig;
  /** A source that plays the application has no real tool to pass a call to, and answers with what one once gave. */
  recordedResult?(task: Task, call: ToolCall): Promise<string | undefined>;
  /** Whether there is something to play against yet. Never rejects. */
  readonly isReady?: (() => Promise<boolean>) | undefined;
  open(context: ConversationContext): Conversation;
  /** Once the sidecar's ports are open. */
  start?(): Promise<void>;
  /** Once no trial is left, and before the store closes. */
  stop?(): Promise<void>;
}

export interface SourceParts {
  config: Config;
  agent: Dispatcher;
  store: Store;
  /** Known once the proxy listens, which is before any trial. */
  proxyUrl: () => string;
  /** Names this process. */
  replica: string;
  /** Whether the configuration gives Siskin credentials of its own for the provider. */
  hasCredentials: boolean;
  /** Shows `observer` the model requests that belong to no trial. It must return at once. */
  observe(observer: (request: HttpRequest) => void): void;
  log: Logger;
}

/** Gives its source if the configuration asks for it. */
export type SourceKind = (parts: SourceParts) => TrialSource | undefined;
