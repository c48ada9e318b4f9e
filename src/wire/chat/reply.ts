import { isWhole } from '../sse.js';
import type { ModelReply, ProviderResponse, ToolDeclaration } from '../types.js';
import { readChatStream } from './stream-reply.js';
import { readWholeChatReply } from './whole-reply.js';

export interface ChatReply extends ModelReply {
  /** The first choice as an assistant message, in JSON, and whether it uses the legacy `function_call`. */
  replay(): { turn: string; legacy: boolean };
}

export function readChatReply(response: ProviderResponse, tools: readonly ToolDeclaration[]): ChatReply {
  return isWhole(response) ? readWholeChatReply(response) : readChatStream(response, tools);
}
