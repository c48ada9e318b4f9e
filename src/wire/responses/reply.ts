import { isObject, objectOf, parseJson } from '../../base/values.js';
import { isWhole } from '../sse.js';
import { troubleOf, worstOf } from '../trouble.js';
import type { ProviderResponse, ToolDeclaration } from '../types.js';
import { outputOf, renderResponse, summaryOf, troublesIn, type ResponsesReply } from './output.js';
import { readResponsesStream } from './stream-reply.js';

export function readResponsesReply(response: ProviderResponse, tools: readonly ToolDeclaration[]): ResponsesReply {
  if (!isWhole(response)) return readResponsesStream(response, tools);
  const { status, contentType, body } = response;
  const parsed = parseJson(body);
  const whole = objectOf(parsed);
  const items = isObject(parsed) ? outputOf(body, tools) : [];
  return {
    ...summaryOf(whole, items),
    ...(status === 200 ? worstOf(troublesIn(whole, items)) : troubleOf(whole.error ?? body, status)),
    render: (withheld, hiddenUsage) => ({ contentType, body: renderResponse(body, items, withheld, hiddenUsage) }),
  };
}
