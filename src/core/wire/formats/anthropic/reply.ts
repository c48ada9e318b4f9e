import { JsonText } from '../../../../base/json-text.js';
import { objectOf, parseJson } from '../../../../base/values.js';
import { withoutBlindSpots, type CallPlaces } from '../../blind-spots.js';
import { isWhole } from '../../sse.js';
import { troubleOf, unreadable, worstOf } from '../../trouble.js';
import type { TextResponse } from '../../text-bodies.js';
import { blockOf, summaryOf, troublesIn, withBlocks, type AnthropicReply } from './blocks.js';
import { readAnthropicStream } from './stream-reply.js';

const PLACES: CallPlaces = {
  whole: /^content\.\d+$/,
  event: /^(message_start:message\.content\.\d+|content_block_start:content_block)$/,
};

export function readAnthropicReply(response: TextResponse): AnthropicReply {
  return withoutBlindSpots(isWhole(response) ? readWhole(response) : readAnthropicStream(response), response, PLACES);
}

function readWhole({ status, contentType, body }: TextResponse): AnthropicReply {
  const message = objectOf(parseJson(body));
  const hasContent = Array.isArray(message.content);
  const blocks = hasContent ? new JsonText(body).rawItems(['content']).map(blockOf) : [];
  const troubles = [
    ...(status !== 200 || message.error ? [troubleOf(message.error ?? body, status)] : []),
    ...(hasContent ? troublesIn(message, blocks) : []),
    ...(status === 200 && !hasContent ? [unreadable('it is not a message')] : []),
  ];
  return {
    ...summaryOf(message, blocks),
    ...worstOf(troubles),
    render(withheld, hiddenUsage) {
      const kept = blocks.filter(({ call }) => !call || !withheld.has(call));
      return { contentType, body: withBlocks(new JsonText(body), [], kept, hiddenUsage).text };
    },
  };
}
