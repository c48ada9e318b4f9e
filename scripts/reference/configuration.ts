import type { Key } from './keys.js';
import { blocks, code, prose, table } from './markdown.js';

const sectionOf = (path: string): string => path.split(/[.[]/)[0] ?? path;

function defaultOf({ required, fallback }: Key): string {
  if (required) return 'required';
  if (fallback === undefined || fallback === '') return '';
  if (Array.isArray(fallback)) return fallback.map(code).join(', ');
  return typeof fallback === 'object' ? '' : code(String(fallback));
}

function meaningOf({ description = '', like }: Key): string {
  const link = like && ` It takes the same keys as [${code(like)}](#${sectionOf(like)}).`;
  return prose(description) + (link ?? '');
}

const tableOf = (keys: readonly Key[]): string =>
  table(
    ['key', 'type', 'default', 'meaning'],
    keys.map((key) => [code(key.path), key.type, defaultOf(key), meaningOf(key)]),
  );

export function configurationPage(keys: readonly Key[]): string {
  const keysUnder = ({ path }: Key): Key[] => keys.filter((key) => sectionOf(key.path) === path);
  const top = keys.filter(({ path }) => sectionOf(path) === path).map(keysUnder);
  return blocks(
    '# Configuration keys',
    'These are all the keys of `siskin.yaml`. [Configuration](files.md) says how the file is found and read.',
    'In a key, `[]` stands for an entry of a list, and `NAME` for a name that you choose. A key that is marked "required" is needed only if you write the key that holds it.',
    '## General',
    tableOf(top.filter((section) => section.length === 1).flat()),
    ...top.filter((section) => section.length > 1).map((section) => blocks(`## ${section[0]?.path}`, tableOf(section))),
  );
}
