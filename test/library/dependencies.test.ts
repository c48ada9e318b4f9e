import { readdirSync, readFileSync } from 'node:fs';
import t from 'tap';
import ts from 'typescript';
import { packagePath } from '../../src/adapters/config/package-root.js';

const BUNDLED = 'mcp-client.ts';

// Tests run with the development packages installed, and users do not.
t.test('shipped code imports only packages that a user gets', async (t) => {
  const { dependencies } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
  const files = ['src', 'examples/support-bot'].flatMap((folder) =>
    readdirSync(packagePath(folder), { recursive: true, encoding: 'utf8' })
      .filter((name) => /\.[jt]s$/.test(name) && !name.endsWith(BUNDLED))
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
