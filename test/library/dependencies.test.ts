import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import t from 'tap';
import ts from 'typescript';
import { packagePath } from '../../src/adapters/config/package-root.js';

const BUNDLED = /(mcp-client|aws-client|faker)\.ts$/;

// Tests run with the development packages installed, and users do not.
t.test('shipped code imports only packages that a user gets', async (t) => {
  const { dependencies } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
  const files = ['src', 'examples/support-bot'].flatMap((folder) =>
    readdirSync(packagePath(folder), { recursive: true, encoding: 'utf8' })
      .filter((name) => /\.[jt]s$/.test(name) && !BUNDLED.test(name))
      .map((name) => packagePath(`${folder}/${name}`)),
  );
  const imported = files
    .flatMap((file) => ts.preProcessFile(readFileSync(file, 'utf8')).importedFiles)
    .flatMap(({ fileName }) => /^(?!\.|node:)(@[^/]+\/)?[^/]+/.exec(fileName)?.[0] ?? []);
  t.ok(imported.includes('zod'));
  t.same(
    [...new Set(imported)].filter((name) => !(name in dependencies)),
    [],
  );
});

/** The two folders, each just below where the paths part, that an import leads between. One may be the other's parent. */
function foldersBetween(from: string, to: string): [string, string] {
  const [a, b] = [from, to].map((file) => posix.dirname(file).split('/')) as [string[], string[]];
  let shared = 0;
  while (shared < a.length && a[shared] === b[shared]) shared += 1;
  return [a.slice(0, shared + 1).join('/'), b.slice(0, shared + 1).join('/')];
}

t.test('no folder of src imports another that leads back to it, at any depth', async (t) => {
  const files = readdirSync(packagePath('src'), { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.[jt]s$/.test(name))
    .map((name) => `src/${name.replaceAll('\\', '/')}`);
  const imports = files.flatMap((file) =>
    ts
      .preProcessFile(readFileSync(packagePath(file), 'utf8'))
      .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
      .map(({ fileName }) => posix.join(posix.dirname(file), fileName))
      .map((target) => ({ text: `${file} imports ${target}`, folders: foldersBetween(file, target) }))
      .filter(({ folders: [from, to] }) => from !== to),
  );
  const next = new Map<string, Set<string>>();
  for (const [from, to] of imports.map(({ folders }) => folders)) next.set(from, new Set(next.get(from)).add(to));
  function leadsBack([from, to]: [string, string]): boolean {
    const reached = new Set([to]);
    for (const folder of reached) for (const each of next.get(folder) ?? []) reached.add(each);
    return reached.has(from);
  }
  t.ok(next.get('src/engine')?.has('src/core'));
  t.same(
    imports.filter(({ folders }) => leadsBack(folders)).map(({ text }) => text),
    [],
  );
});
