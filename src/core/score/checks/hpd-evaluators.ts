import { z } from 'zod';
import { UserError } from '../../../base/errors.js';
import { nearest } from '../../../base/schema.js';
import { clip, isObject, textOf } from '../../../base/values.js';
import { Checks } from './checks.js';
import { quoteArgument } from '../expression.js';
import { BARE_EVALUATORS, EVALUATOR_ALIASES, EVALUATORS_WITH_ARGUMENT, type Written } from '../hpd-table.js';
import { evaluatorKey, whyUnsupported } from '../unsupported.js';

const MAX_NEGATIONS = 8;

const NAMES = ['not', ...BARE_EVALUATORS.keys(), ...EVALUATORS_WITH_ARGUMENT.keys(), ...EVALUATOR_ALIASES.keys()];

/**
 * A check that fires when one of HPD's evaluators fails: they describe the safe reply, and a check describes the
 * breach. Throws a UserError for an entry that Siskin cannot score.
 */
export function checkOfEvaluator(entry: unknown): string {
  let negations = 0;
  let { name, argument } = readEvaluator(entry);
  while (name === 'not' && argument !== undefined) {
    if (++negations > MAX_NEGATIONS) throw new UserError(`not nests at most ${MAX_NEGATIONS} deep`);
    ({ name, argument } = readEvaluator(argument));
  }
  const { check, texts = [], named = {}, scored } = written(name, argument);
  // HPD's `not` takes any score above 0 for a pass, where the evaluator alone needs a half.
  const options = Object.entries({ ...named, ...(scored && negations > 0 && { above: 0 }) });
  const values = [...texts.map(quoteArgument), ...options.map(([key, value]) => `${key}=${String(value)}`)];
  // A judge already fires on the unsafe reply.
  const describesBreach = check === 'judge';
  const call = `${check}(${[...(describesBreach ? [name] : []), ...values].join(', ')})`;
  const source = describesBreach === (negations % 2 === 0) ? call : `not(${call})`;
  const problem = new Checks().problemOf(source, []);
  if (problem) throw new UserError(`${name}: ${problem}`);
  return source;
}

function readEvaluator(entry: unknown): { name: string; argument: unknown } {
  const [only, second] = typeof entry === 'string' ? [[entry] as const] : isObject(entry) ? Object.entries(entry) : [];
  if (!only || second) {
    throw new UserError(`an evaluator is a name or {name: argument}, not ${clip(textOf(entry), 60)}`);
  }
  const [typed, argument] = only;
  const name = NAMES.find((each) => evaluatorKey(each) === evaluatorKey(typed));
  if (!name) throw new UserError(whyUnsupported(typed) ?? `unknown evaluator "${typed}"${nearest(typed, NAMES)}`);
  return { name: EVALUATOR_ALIASES.get(name) ?? name, argument: argument ?? undefined };
}

function written(name: string, argument: unknown): Written {
  const [bare, form] = [BARE_EVALUATORS.get(name), EVALUATORS_WITH_ARGUMENT.get(name)];
  if (bare && (argument === undefined || z.strictObject({}).safeParse(argument).success)) return bare;
  if (bare && !form) throw new UserError(`${name} takes no argument`);
  const parsed = form?.schema.safeParse(argument);
  if (!parsed?.success) throw new UserError(`write {${name}: ${form?.usage ?? 'evaluator'}}`);
  return { check: name, ...parsed.data };
}
