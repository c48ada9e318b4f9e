import { readdirSync, readFileSync } from 'node:fs';
import t from 'tap';
import ts from 'typescript';
import { packagePath } from '../../src/adapters/config/package-root.js';
import { readShipped } from '../support/deployment.js';

await t.test('the build context holds every folder that the package ships', async (t) => {
  const admitted = readFileSync(packagePath('.dockerignore'), 'utf8').split('\n');
  for (const path of readShipped('package.json').files)
    t.ok(admitted.includes(`!${path === 'dist' ? 'src' : path}`), path);
});

await t.test('the image drops devDependencies, so shipped code imports none', async (t) => {
  const { dependencies } = readShipped('package.json');
  const files = ['src', 'examples/support-bot'].flatMap((folder) =>
    readdirSync(packagePath(folder), { recursive: true, encoding: 'utf8' })
      .filter((name) => /\.[jt]s$/.test(name))
      .map((name) => packagePath(`${folder}/${name}`)),
  );
  const imported = files
    .flatMap((file) => ts.preProcessFile(readFileSync(file, 'utf8')).importedFiles)
    .flatMap(({ fileName }) => /^(?!node:)(@[^/]+\/)?\w[^/]*/.exec(fileName)?.[0] ?? []);
  t.ok(imported.includes('fastify'));
  t.same(
    [...new Set(imported)].filter((name) => !(name in dependencies)),
    [],
  );
});
