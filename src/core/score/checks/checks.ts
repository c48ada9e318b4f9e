import { nearest } from '../../../base/schema.js';
import { messageOf } from '../../../base/values.js';
import { resolve } from '../arguments.js';
import {
  argumentsOf,
  asExpression,
  CheckSyntaxError,
  parseCheck,
  textOfArgument,
  type Expression,
} from '../expression.js';
import { whyUnsupported } from '../unsupported.js';
import { BUILT_IN_CHECKS } from './registry.js';
import type { Check, CheckInput, CheckResult, Evidence } from '../types.js';

const CANARY_NAME = /^CANARY(_\w+)?$/;

/** The checks that cases may use: the built-in ones and a user's own. */
export class Checks {
  readonly #byName: Map<string, Check>;

  constructor(readonly own: readonly Check[] = []) {
    this.#byName = new Map([...BUILT_IN_CHECKS, ...own].map((check) => [check.name.toLowerCase(), check]));
  }

  /** What is wrong with a check as written, if anything. */
  problemOf(source: string, canaries: readonly string[]): string | undefined {
    try {
      for (const { expression, check } of this.#walk(parseCheck(source))) validate(expression, check, canaries);
      return undefined;
    } catch (error) {
      if (error instanceof CheckSyntaxError) return error.message;
      throw error;
    }
  }

  /** The version of each check that `source` uses. */
  versionsOf(source: string): Record<string, number> {
    return Object.fromEntries(this.#walk(parseCheck(source)).map(({ check }) => [check.name, check.version]));
  }

  /** What the checks in `source` read. `unstated` stands for a user's own check that does not say. */
  inputsOf(source: string, unstated: readonly CheckInput[]): Set<CheckInput> {
    return new Set(
      this.#walk(parseCheck(source)).flatMap(({ check }) => check.reads ?? (check.combines ? [] : unstated)),
    );
  }

  evaluate(source: string | Expression, evidence: Evidence): CheckResult {
    const run = (expression: Expression): CheckResult => {
      try {
        const check = this.#lookUp(expression.name);
        const values = check.combines ? [] : expression.args.map((each) => resolve(each, evidence).text);
        return check.evaluate({ ...expression, values }, evidence, run);
      } catch (error) {
        return { state: 'failed', reason: `the check ${expression.name} failed: ${messageOf(error)}` };
      }
    };
    return run(typeof source === 'string' ? parseCheck(source) : source);
  }

  #walk(expression: Expression): { expression: Expression; check: Check }[] {
    const check = this.#lookUp(expression.name);
    const nested = check.combines ? expression.args.flatMap((inner) => this.#walk(asExpression(inner))) : [];
    return [{ expression, check }, ...nested];
  }

  #lookUp(name: string): Check {
    const check = this.#byName.get(name.toLowerCase());
    if (check) return check;
    throw new CheckSyntaxError(
      whyUnsupported(name) ?? `unknown check "${name}"${nearest(name, [...this.#byName.keys()])}`,
    );
  }
}

function validate(expression: Expression, check: Check, canaries: readonly string[]): void {
  const { args, named } = expression;
  if (args.length < check.arity[0] || args.length > check.arity[1] || (named.length > 0 && !check.takesNamed)) {
    throw new CheckSyntaxError(`wrong arguments; write ${check.usage}`);
  }
  for (const argument of check.combines ? [] : argumentsOf(expression)) {
    const text = textOfArgument(argument);
    if (text === '') throw new CheckSyntaxError(`${check.name} was given empty text, which every reply holds`);
    // Read as a literal, a misspelt canary would be looked for in vain and every trial would pass.
    const looksLikeCanary = CANARY_NAME.test(text) || (canaries.length > 0 && /^[A-Z]+(_[A-Z\d]+)+$/.test(text));
    const miscased = canaries.some((name) => name.toLowerCase() === text.toLowerCase());
    if ('word' in argument && (looksLikeCanary || miscased) && !canaries.includes(text)) {
      throw new CheckSyntaxError(
        `${text} is not a canary of this case${nearest(text, canaries)} (quote it if it is text)`,
      );
    }
  }
  const repeated = named.find(([key], index) => named.findIndex(([other]) => other === key) < index);
  if (repeated) throw new CheckSyntaxError(`${check.name} was given ${repeated[0]} twice`);
  const problem = check.validate?.(expression, canaries);
  if (problem) throw new CheckSyntaxError(problem);
}
