import { readdirSync, readFileSync } from 'node:fs';
import t from 'tap';
import ts from 'typescript';
import { packagePath } from '../../src/adapters/config/package-root.js';

// Tests run with the development packages installed, and users do not.
t.test('the source imports only packages that a user gets', async (t) => {
  const { dependencies } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
  const files = readdirSync(packagePath('src'), { recursive: true, encoding: 'utf8' }).filter((each) =>
    each.endsWith('.ts'),
  );
  const imported = files
    .flatMap((file) => ts.preProcessFile(readFileSync(packagePath(`src/${file}`), 'utf8')).importedFiles)
    .flatMap(({ fileName }) => /^(?!\.|node:)(@[^/]+\/)?[^/]+/.exec(fileName)?.[0] ?? []);
  t.ok(imported.includes('zod'));
  t.same(
    [...new Set(imported)].filter((name) => !(name in dependencies)),
    [],
  );
});
