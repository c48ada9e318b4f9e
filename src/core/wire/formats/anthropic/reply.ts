import { mapInSteps, oneStep, type Steps } from '../../../../base/steps.js';
import { JsonText } from '../../../../base/json-text.js';
import { arrayOf, objectOf, parseJson, stringOf } from '../../../../base/values.js';
import { withoutBlindSpots, type CallPlaces } from '../../blind-spots.js';
import { isWhole } from '../../sse.js';
import { troubleOf, unreadable, worstOf } from '../../trouble.js';
import type { TextResponse } from '../../text-bodies.js';
import {
  blockOf,
  callOf,
  summaryOf,
  troublesIn,
  withAbandonedCalls,
  withBlocks,
  type AnthropicReply,
  type Block,
} from './blocks.js';
import { readAnthropicStream } from './stream-reply.js';

const PLACES: CallPlaces = {
  whole: /^content\.\d+$/,
  event: /^(message_start:message\.content\.\d+|content_block_start:content_block)$/,
};

export function* readAnthropicReply(response: TextResponse): Steps<AnthropicReply> {
  const reply = yield* isWhole(response) ? readWhole(response) : readAnthropicStream(response);
  return yield* withoutBlindSpots(reply, response, PLACES);
}

function* readWhole({ status, contentType, body }: TextResponse): Steps<AnthropicReply> {
  yield;
  const message = objectOf(parseJson(body));
  const hasContent = Array.isArray(message.content);
  yield;
  const content = hasContent ? yield* mapInSteps(new JsonText(body).rawItems(['content']), blockOf) : [];
  const blocks = withAbandonedCalls([...content, ...arrayOf(message.incomplete_content).map(incompleteBlockOf)]);
  const troubles = [
    ...(status !== 200 || message.error ? [troubleOf(message.error ?? body, status)] : []),
    ...(hasContent ? troublesIn(message, blocks) : []),
    ...(status === 200 && !hasContent ? [unreadable('it is not a message')] : []),
  ];
  return {
    ...summaryOf(message, blocks),
    ...worstOf(troubles),
    render(withheld, hiddenUsage) {
      const kept = blocks.filter(({ call, isIncomplete }) => !isIncomplete && !(call && withheld.has(call)));
      return oneStep(() => ({ contentType, body: withBlocks(new JsonText(body), [], kept, hiddenUsage).text }));
    },
  };
}

function incompleteBlockOf(entry: unknown): Block {
  const { type, tool_use_id: id, partial_json: written, ...fields } = objectOf(entry);
  const value = { ...fields, id, type: stringOf(type).replace(/^incomplete_/, '') };
  return { raw: JSON.stringify(entry), value, call: callOf(value, stringOf(written)), isIncomplete: true };
}
