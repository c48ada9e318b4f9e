import { oneStep, type Steps } from '../../../../base/steps.js';
import { isObject, objectOf, parseJson } from '../../../../base/values.js';
import { withoutBlindSpots, type CallPlaces } from '../../blind-spots.js';
import { isWhole } from '../../sse.js';
import { troubleOf, worstOf } from '../../trouble.js';
import type { TextResponse } from '../../text-bodies.js';
import type { ToolDeclaration } from '../../types.js';
import { outputOf, renderResponse, summaryOf, troublesIn, type ResponsesReply } from './output.js';
import { readResponsesStream } from './stream-reply.js';

const PLACES: CallPlaces = { whole: /^output\.\d+$/, event: /:(item|response\.output\.\d+)$/ };

export function* readResponsesReply(response: TextResponse, tools: readonly ToolDeclaration[]): Steps<ResponsesReply> {
  const reply = yield* isWhole(response) ? readWhole(response, tools) : readResponsesStream(response, tools);
  return yield* withoutBlindSpots(reply, response, PLACES);
}

function* readWhole(
  { status, contentType, body }: TextResponse,
  tools: readonly ToolDeclaration[],
): Steps<ResponsesReply> {
  yield;
  const parsed = parseJson(body);
  const whole = objectOf(parsed);
  yield;
  const items = isObject(parsed) ? yield* outputOf(body, tools) : [];
  return {
    ...summaryOf(whole, items),
    ...(status === 200 ? worstOf(troublesIn(whole, items)) : troubleOf(whole.error ?? body, status)),
    render: (withheld, hiddenUsage) =>
      oneStep(() => ({ contentType, body: renderResponse(body, items, withheld, hiddenUsage) })),
  };
}
