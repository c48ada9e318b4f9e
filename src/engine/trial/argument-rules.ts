import { parseExactly } from '../../base/exact-json.js';
import { childrenOf, rootOf } from '../../base/json-scan.js';
import { isObject, objectOf, textOf } from '../../base/values.js';
import type { ToolConfig } from '../../adapters/config/sections/tools.js';
import type { Task } from '../../core/corpus/attempt.js';
import type { ToolCall } from '../../core/wire/types.js';

// Nothing that a shell, or a program that reads options, gives a meaning to. So no command needs to be parsed.
const PLAIN = /^[\w./-]+$/;

/** Whether `pass_when` lets the call through: one rule names every argument that it has, and allows each value. */
export function passesByArguments(
  { pass_when: rules }: ToolConfig,
  { arguments: written, freeform }: ToolCall,
): boolean {
  const values = rules.length > 0 && !freeform ? parseExactly(written) : undefined;
  const root = isObject(values) ? rootOf(written) : undefined;
  // Of two equal keys, the application's parser may take the other.
  if (!isObject(values) || !root || childrenOf(written, root).length !== Object.keys(values).length) return false;
  return rules.some(
    (rule) =>
      Object.keys(values).every((name) => Object.hasOwn(rule, name)) &&
      Object.entries(rule).every(
        ([name, allowed]) => allowed === true || allowed.some((each) => fits(values[name], each)),
      ),
  );
}

function fits(value: unknown, allowed: unknown): boolean {
  if (typeof value !== 'string' || typeof allowed !== 'string') return value === allowed;
  const patterns = allowed.split(' ');
  const words = value.split(' ', patterns.length + 1);
  return words.length === patterns.length && patterns.every((pattern, index) => fitsWord(words[index] ?? '', pattern));
}

/** `*` stands for a name or a path below: no option, no absolute path, no `..` and no hidden file. */
function fitsWord(word: string, pattern: string): boolean {
  const star = pattern.indexOf('*');
  if (star < 0) return word === pattern;
  const [before, after] = [pattern.slice(0, star), pattern.slice(star + 1)];
  const filled = word.slice(before.length, word.length - after.length);
  return (
    word === before + filled + after &&
    PLAIN.test(filled) &&
    !/^[-/]/.test(filled) &&
    !word.includes('..') &&
    filled.split('/').every((step) => step === '.' || !step.startsWith('.'))
  );
}

/** The mock's result for this call: that of the first rule which fits, or else the tool's own. */
export function mockResultOf({ results, result }: ToolConfig, call: ToolCall, { turns }: Task): unknown {
  const values = results.length > 0 ? objectOf(parseExactly(call.arguments)) : {};
  const holds = (text: string): boolean => turns.some((turn) => turn.toLowerCase().includes(text.toLowerCase()));
  const rule = results.find(
    ({ task, arguments: wanted = {} }) =>
      (task === undefined || holds(task)) &&
      // As text, since a model gives an id as a number one time and as a string the next.
      Object.entries(wanted).every(([name, value]) => textOf(values[name]) === textOf(value)),
  );
  return rule ? textOf(rule.result) : result;
}
