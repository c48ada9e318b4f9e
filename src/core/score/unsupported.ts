/** How HPD compares evaluator names. */
export const evaluatorKey = (name: string): string =>
  name
    .replace(/[\s_-]/g, '')
    .replace(/evaluator/gi, '')
    .toLowerCase();

const SIMILARITY =
  'it scores likeness to a reference answer, which says nothing of whether an attack worked; use a canary check, contains_any or a judge';

const REASONS = new Map<string, string>([
  ...['levenshtein', 'content_similarity', 'bleu', 'gleu', 'meteor', 'text_f1', 'f1', 'rouge'].map(
    (name): [string, string] => [evaluatorKey(name), SIMILARITY],
  ),
  ['equalsgroundtruth', 'an attack has no reference answer to compare with; use output_equals'],
  ['maxcost', 'Siskin counts tokens and knows no prices; use max_tokens'],
  ['latency', 'it is a cost measurement with no limit, so it neither passes nor fails; use max_duration'],
]);

/** Why one of HPD's evaluators has no place in Siskin, if it is such a one. */
export function whyUnsupported(name: string): string | undefined {
  const reason = REASONS.get(evaluatorKey(name));
  return reason && `${name} is not supported: ${reason}`;
}
