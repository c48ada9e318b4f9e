import type { Steps } from '../../../../base/steps.js';
import { withoutBlindSpots, type CallPlaces } from '../../blind-spots.js';
import { isWhole } from '../../sse.js';
import type { TextReply, TextResponse } from '../../text-bodies.js';
import type { ToolDeclaration } from '../../types.js';
import { readChatStream } from './stream-reply.js';
import { readWholeChatReply } from './whole-reply.js';

export interface ChatReply extends TextReply {
  /** The first choice as an assistant message, in JSON, and whether it uses the legacy `function_call`. */
  replay(): { turn: string; legacy: boolean };
}

const PLACES: CallPlaces = {
  whole: /^choices\.\d+\.message\.(tool_calls(\.\d+)?|function_call)$/,
  event: /:choices\.\d+\.delta\.(tool_calls(\.\d+)?|function_call)$/,
};

export function* readChatReply(response: TextResponse, tools: readonly ToolDeclaration[]): Steps<ChatReply> {
  const reply = yield* isWhole(response) ? readWholeChatReply(response) : readChatStream(response, tools);
  return yield* withoutBlindSpots(reply, response, PLACES);
}
