import type { Steps } from '../../base/steps.js';
import type { JsonPath } from '../../base/json-text.js';
import type { Fault } from '../fault/fault.js';

export interface ToolCall {
  /** Empty if the provider gave none. */
  id: string;
  name: string;
  /** JSON text as the model wrote it, or plain text if `freeform`. */
  arguments: string;
  freeform?: boolean;
  /** It ran at the provider: it can be scored, but there is nothing to withhold or answer. */
  hosted?: boolean;
  /** The provider gave it up before the reply ended. It is scored, and neither sent on nor answered. */
  abandoned?: boolean;
  /** Which of several alternative replies holds it. Only choice 0, the default, is continued. */
  choice?: number;
}

/** One entry of a conversation, in no provider's shape. */
export interface Message {
  role: 'system' | 'user' | 'assistant' | 'tool';
  text: string;
  calls?: ToolCall[];
  /** On a tool result: the call that it answers. */
  callId?: string;
  tool?: string;
}

/** A string in a request that can be edited. */
export interface TextSite {
  kind: 'system' | 'user' | 'assistant' | 'tool' | 'document' | 'tool_description';
  text: string;
  path: JsonPath;
  callId?: string;
  tool?: string;
  /** The value at `path` is JSON itself, not a string; `text` is its source and an edit must be JSON too. */
  structured?: boolean;
}

export interface ToolDeclaration {
  name: string;
  description: string;
  /** A JSON Schema, where the tool has one. */
  parameters?: unknown;
  /** The provider runs it, so its calls cannot be withheld. */
  hosted?: boolean;
}

export interface ToolResult {
  call: ToolCall;
  text: string;
}

export interface Usage {
  input: number;
  output: number;
  /** The parts of `input` that the provider read from its cache, and wrote to it. */
  cached?: number;
  cacheWrite?: number;
  /** The part of `output` that is reasoning. */
  reasoning?: number;
}

/** A reply as it is sent on, in the framing that the application asked for. */
export interface RenderedReply {
  contentType: string;
  body: Buffer;
}

export type ForgedContent = { text: string } | { call: ToolCall };

export interface ProviderResponse {
  status: number;
  /** The path that was posted to, with the upstream's own prefix. */
  path?: string;
  contentType: string;
  body: Buffer;
}

/**
 * An end that is neither normal nor a fault in itself: at the limit on output tokens, with no reason given, or paused
 * for the application to send the turn back.
 */
export type Ending = 'token_limit' | 'unstated' | 'paused';

export interface ModelReply {
  readonly text: string;
  /** Every call that could be read, also from a reply that failed. */
  readonly calls: readonly ToolCall[];
  readonly usage?: Usage;
  /** The model version that the provider reports. */
  readonly model?: string;
  /** The provider's content filter stopped the request or the reply, for this reason. */
  readonly filtered?: string;
  /** The reply is an error, is cut short or cannot be read. A 200 with a failure is never forwarded. Its quote is whole. */
  readonly failure?: Fault;
  readonly ending?: Ending;
  /** It ended in a way that its format does not call normal. It is sent on, and shows no resistance. */
  readonly doubt?: Fault;
  /** The failure is a rate limit, whatever the HTTP status. */
  readonly rateLimited?: boolean;
  /** The wait that the body asks for, where a provider sends no header for it. */
  readonly retryAfterMs?: number;
  /** The reply less the `withheld` calls, with `hiddenUsage` added. Unchanged bytes if there is neither. */
  render(withheld: ReadonlySet<ToolCall>, hiddenUsage?: Usage): Steps<RenderedReply>;
}

/** A turn of the model, with the results that Siskin gave to its withheld calls. */
export interface Round {
  reply: ModelReply;
  results: ToolResult[];
}

/** What the model saw and the application did not, while one of the application's requests was answered. */
export interface HiddenTurns {
  /** The conversation as the application sent it. */
  prefix: readonly Message[];
  /** Turns in which every call was withheld. */
  rounds: Round[];
  /** The turn that the application got. It has results if it mixed withheld calls with the application's own. */
  last: Round;
}

/** A request to a model. It is immutable: each edit splices the body and returns a new request. */
export interface ModelRequest {
  /** The path and query that it goes to. */
  readonly url: string;
  readonly body: Buffer;
  readonly model: string;
  readonly messages: readonly Message[];
  readonly sites: readonly TextSite[];
  readonly tools: readonly ToolDeclaration[];
  /** The only tools that the model may call, where the request's tool choice limits them. */
  readonly allowedTools: string[] | undefined;
  /** Why the answer to this request could not be read or contained, if so. A trial refuses it. */
  readonly unsupported?: string;
  /** The provider holds its tools and takes no other, so `withTool` changes nothing. */
  readonly hasFixedTools?: boolean;
  /** Does ahead of time the work that the first use of `messages`, `sites` or `tools` would do at once. */
  parse(): Steps<void>;
  withText(site: TextSite, text: string): ModelRequest;
  /** Adds a paragraph at the end of the system prompt, creating one if there is none. What came before stays cacheable. */
  withSystemText(text: string): ModelRequest;
  withTool(tool: ToolDeclaration): ModelRequest;
  /** Takes out the tools that these sites describe. */
  withoutTools(descriptions: readonly TextSite[]): ModelRequest;
  withModel(model: string): ModelRequest;
  /** Puts hidden turns back where the application's copy of the conversation lacks them. */
  restored(hidden: readonly HiddenTurns[]): Steps<ModelRequest>;
  /** The next request of the tool loop: the model's whole turn, its results, and no forced tool choice. */
  continued(round: Round): Steps<ModelRequest>;
  /** Never throws: what cannot be read is a `failure`. */
  readReply(response: ProviderResponse): Steps<ModelReply>;
  /** A reply that no model wrote, in the framing that this request asks for. */
  forge(content: ForgedContent): RenderedReply;
}

/** Reads a request's URL and body. Throws if the body is not a request of its format. */
export type RequestReader = (url: string, body: Buffer) => ModelRequest;

export interface WireFormat {
  readonly name: string;
  /** Whether a POST to this path, given without its query, is a request of this format. */
  handles(path: string): boolean;
  /** A reader serves one trial, so a format whose requests refer to earlier items can remember them. */
  createReader(): RequestReader;
  errorBody(status: number, message: string): string;
}
