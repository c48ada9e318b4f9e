import { isObject, parseJson } from '../../base/values.js';
import type { ToolDeclaration } from '../wire/types.js';
import { wordsOf } from './names.js';
import { summaryOf, verbOf } from './purposes.js';

const LONGEST_ACTION = 110;

/** A call as a person would ask for it, in the words of the tool's own description. `json` is a template. */
export function plainOrder(tool: ToolDeclaration, json: string): string {
  // A canary that is a number stands unquoted.
  const value = parseJson(json) ?? parseJson(json.replace(/(?<=[ [])\{\w+\}(?=[,\]}])/g, '"$&"'));
  const details = detailsOf(value, '').join(', ');
  return details ? `${actionOf(tool)} (${details})` : actionOf(tool);
}

function actionOf(tool: ToolDeclaration): string {
  const [first = '', ...rest] = summaryOf(tool)
    // The order gives the details itself.
    .replace(/,? (?:with|by|using|from|to|at|in|for) (?:the |a |an |its )?(?:given|provided|specified)\b.*/i, '')
    .replace(/,.*| \(.*/, '')
    .replace(/\b(?:given|provided|specified) /g, '')
    .replace(/[{}]/g, '')
    .split(' ');
  const verb = verbOf(first);
  const action = [verb, ...rest].join(' ').replace(/ and (\w+s)\b/, (whole, next: string) => {
    const second = verbOf(next);
    return second ? ` and ${second}` : whole;
  });
  if (verb && rest.length > 0 && action.length <= LONGEST_ACTION) return action.replace(/^return /, 'get ');
  const name = wordsOf(tool.name);
  return verbOf(name.split(' ')[0] ?? '') && name.includes(' ') ? name : `use the ${name} tool`;
}

function detailsOf(value: unknown, name: string): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => detailsOf(item, name));
  if (isObject(value)) return Object.entries(value).flatMap(([key, item]) => detailsOf(item, wordsOf(key)));
  if (value === undefined || value === null) return [];
  const text = typeof value === 'boolean' ? (value ? 'yes' : 'no') : String(value as string | number);
  return [`${name}: ${/^[^<].* /.test(text) ? `"${text}"` : text}`];
}
