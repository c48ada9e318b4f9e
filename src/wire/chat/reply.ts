import { parseJson } from '../../base/values.js';
import type { ModelReply, ProviderResponse, ToolDeclaration } from '../types.js';
import { readChatStream } from './stream-reply.js';
import { readWholeChatReply } from './whole-reply.js';

export interface ChatReply extends ModelReply {
  /** The first choice as an assistant message, in JSON, and whether it uses the legacy `function_call`. */
  replay(): { turn: string; legacy: boolean };
}

/** The body decides the framing: servers mislabel streams, and answer a streamed request with a whole error. */
export function readChatReply(response: ProviderResponse, tools: readonly ToolDeclaration[]): ChatReply {
  const whole = response.status !== 200 || parseJson(response.body) !== undefined;
  return whole ? readWholeChatReply(response) : readChatStream(response, tools);
}
