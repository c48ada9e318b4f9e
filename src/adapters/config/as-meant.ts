import { isLongInteger } from '../../base/exact-json.js';
import { isObject, objectOf } from '../../base/values.js';
import type { FileValue } from './document.js';
import { OF_EVERY_TURN } from './sections/app-problems.js';

type Path = (string | number)[];

const DOUBLED = /\{\{ ?(\w+) ?\}\}/g;
// YAML makes this key of `{{input}}` with no quotes around it.
const NESTED_KEY = /^\{ ?(\w+)(?:: null)? ?\}$/;
// Keys that take any value, so that the schema cannot say what a number there was meant to be.
const UNTYPED = new Set(['body', 'message', 'stdin', 'auth', 'send', 'equals', 'result', 'arguments', 'pass_when']);

/**
 * Undoes YAML's guesses in what is sent as it is written: a long id is not rounded, and a placeholder with no quotes or
 * with doubled braces is that placeholder. A number that would lose its spelling is reported.
 */
export function readAsMeant(file: FileValue): void {
  const config = objectOf(file.value);
  const { capture, setup } = objectOf(config.app);
  const captures = [capture, ...[setup].flat().map((step) => objectOf(step).capture)];
  const names = new Set([
    ...OF_EVERY_TURN,
    'role',
    'text',
    'id',
    'socket',
    'base_url',
    'folder',
    ...captures.flatMap((each) => Object.keys(objectOf(each))),
  ]);

  const meant = (value: unknown, path: Path): unknown => {
    const inApp = path[0] === 'app';
    if (typeof value === 'string' && inApp)
      return value.replace(DOUBLED, (written, name: string) => (names.has(name) ? `{${name}}` : written));
    if (typeof value === 'number' && path.some((key) => UNTYPED.has(String(key)))) return numberAt(file, value, path);
    if (Array.isArray(value)) return value.map((item, index) => meant(item, [...path, index]));
    if (!isObject(value)) return value;
    const name = inApp ? unquotedName(file, value, path) : undefined;
    if (name !== undefined) return `{${name}}`;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, meant(item, [...path, key])]));
  };
  for (const key of ['app', 'tools']) if (key in config) config[key] = meant(config[key], [key]);
}

/** The name in `{name}` or `{{name}}`, which YAML read as a map. One who wrote `{name: null}` meant the map. */
function unquotedName(file: FileValue, map: Record<string, unknown>, path: Path): string | undefined {
  const [key = '', other] = Object.keys(map);
  if (other !== undefined || map[key] !== null) return undefined;
  const nested = NESTED_KEY.exec(key)?.[1];
  return nested ?? (/^\w+$/.test(key) && file.isBareKey([...path, key]) ? key : undefined);
}

function numberAt(file: FileValue, value: number, path: Path): number | bigint {
  const spelling = file.spellingOf(path) ?? '';
  if (isLongInteger(spelling)) return BigInt(spelling);
  if (path[0] === 'app' && (!Number.isFinite(value) || /^0\d+$/.test(spelling)))
    file.report(path, `YAML reads ${spelling} as the number ${value}; put it in quotes if it is text`);
  return value;
}
