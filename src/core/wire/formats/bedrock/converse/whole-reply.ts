import { mapInSteps, oneStep, type Steps } from '../../../../../base/steps.js';
import { JsonText } from '../../../../../base/json-text.js';
import { objectOf, parseJson, stringOf } from '../../../../../base/values.js';
import { blindSpotsIn } from '../../../blind-spots.js';
import { textIn } from '../../../text-bodies.js';
import { unreadable, worstOf, type Trouble } from '../../../trouble.js';
import type { ProviderResponse } from '../../../types.js';
import { withUsageAdded } from '../../../usage.js';
import { troubleOfBody } from '../transport/errors.js';
import { blockOf, COUNTERS, strangeIn, summaryOf, troubleOfStop, withPlainStop, type ConverseReply } from './blocks.js';

const CONTENT = ['output', 'message', 'content'];
const CALL_PLACE = /^output\.message\.content\.\d+\.toolUse$/;

export function* readWholeConverseReply({ status, contentType, body: bytes }: ProviderResponse): Steps<ConverseReply> {
  const body = textIn(bytes);
  const whole = objectOf(parseJson(body));
  const json = new JsonText(body);
  yield;
  const hasContent = whole.output != null && Array.isArray(json.get(CONTENT));
  yield;
  const blocks = hasContent ? yield* mapInSteps(json.rawItems(CONTENT), blockOf) : [];
  const isError = status !== 200 || Boolean(whole.error ?? whole.message);
  const troubles: Trouble[] = [
    ...(isError ? [troubleOfBody(body, status)] : []),
    ...(hasContent ? [troubleOfStop(stringOf(whole.stopReason), blocks, whole.trace), ...strangeIn(blocks)] : []),
    ...(status === 200 && !hasContent ? [unreadable('it is not a message')] : []),
    ...(status === 200 ? yield* blindSpotsIn(body, (path) => CALL_PLACE.test(path)) : []),
  ];
  return {
    ...summaryOf(blocks, whole),
    ...worstOf(troubles),
    render: (withheld, hiddenUsage) =>
      oneStep(() => {
        const kept = blocks.filter(({ call }) => !call || !withheld.has(call));
        let edited = withUsageAdded(json, ['usage'], COUNTERS, hiddenUsage);
        if (kept.length < blocks.length)
          edited = withPlainStop(edited.setRaw(CONTENT, `[${kept.map(({ raw }) => raw).join(',')}]`), kept);
        return { contentType, body: Buffer.from(edited.text) };
      }),
  };
}
