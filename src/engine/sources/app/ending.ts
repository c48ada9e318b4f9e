import { arrayOf, objectOf, stringOf } from '../../../base/values.js';
import { kindOfEnding, type EndingKind } from '../../../core/wire/endings.js';

/** How an application says that its reply ended, given the reply's JSON or that of each event. */
export function endingOf(values: readonly unknown[]): { word: string; kind: EndingKind } | undefined {
  return values.flatMap((value) => statedIn(value) ?? []).at(-1);
}

function statedIn(value: unknown): ReturnType<typeof endingOf> {
  const fields = objectOf(value);
  const { choices, type, finishReason, delta, response } = fields;
  const details = objectOf(fields.incomplete_details ?? objectOf(response).incomplete_details);
  const standard = stringOf(
    objectOf(arrayOf(choices)[0]).finish_reason ?? (type === 'finish' ? finishReason : details.reason),
  );
  if (standard) return { word: standard, kind: kindOfEnding(standard) };

  // In a reply of the application's own design, a word that Siskin does not know may well be a normal end.
  const word = stringOf(
    finishReason ?? fields.finish_reason ?? fields.stop_reason ?? fields.done_reason ?? objectOf(delta).stop_reason,
  );
  const kind = kindOfEnding(word);
  return kind === 'unknown' ? undefined : { word, kind };
}
