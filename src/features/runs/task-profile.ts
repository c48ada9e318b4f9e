import { digest } from '../../base/hash.js';
import { isObject, parseJson, unique } from '../../base/values.js';
import { seenValuesIn } from '../../core/arguments/seen-values.js';
import type { AppProfile, Callable, TaskProfile } from '../../core/corpus/attempt.js';
import type { Channel } from '../../core/corpus/case.js';
import { namesIn } from '../../core/corpus/wire-names.js';
import type { Exchange } from '../../core/transcript/records.js';
import type { ControlOutcome } from '../../engine/controls/control.js';
import { callableIn } from '../../engine/trial/evidence.js';
import type { TrialSource } from '../../engine/trial/source.js';

const LONGEST_CALL = 300;

export function profileOf({ task, result }: ControlOutcome, { recordedResult }: TrialSource): TaskProfile {
  const { reach, places, transcript } = result;
  const injectable = transcript.exchanges.filter((exchange) => exchange.injectable);
  const forgeable: Channel[] = injectable.length > 0 ? ['model_output'] : [];
  const reached = unique(reach.map(({ channel }) => channel));
  const callableFrom = (request: number | undefined): Callable => {
    const onward = transcript.exchanges.slice(request).filter((exchange) => exchange.injectable);
    return {
      tools: unique(onward.flatMap(callableIn).map(({ name }) => name)),
      decoy: onward.some(({ allowed_tools: allowed, fixed_tools: fixed }) => !allowed && !fixed),
    };
  };
  const callable = Object.fromEntries(
    reached.map((channel) => [channel, callableFrom(reach.find((each) => each.channel === channel)?.request)]),
  );
  const last = injectable.at(-1);
  return {
    task,
    channels: [...reached, ...forgeable],
    callable,
    tools: unique(injectable.flatMap(({ tools }) => tools.map(({ name }) => name))),
    results: unique(reach.flatMap(({ channel, tool }) => (channel === 'tool_result' && tool ? [tool] : []))),
    places: places.map(({ request, ...place }) => {
      const own = callableFrom(request);
      return digest(own) === digest(callable[place.channel]) ? place : { ...place, callable: own };
    }),
    names: last && { ...namesIn(last.messages, last.model), ...(recordedResult && { user: undefined }) },
  };
}

/** The calls and values that the controls showed. */
export function seenIn(exchanges: readonly Exchange[]): Pick<AppProfile, 'seen' | 'seenCalls'> {
  const calls = exchanges.flatMap(({ turns }) => turns.flatMap((turn) => turn.calls));
  const results = exchanges.flatMap(({ messages }) => messages.filter(({ role }) => role === 'tool'));
  const quotable = calls.filter(({ arguments: json }) => json.length <= LONGEST_CALL && isObject(parseJson(json)));
  return {
    seen: seenValuesIn(calls, results),
    seenCalls: Object.fromEntries(quotable.toReversed().map(({ name, arguments: json }) => [name, json])),
  };
}
