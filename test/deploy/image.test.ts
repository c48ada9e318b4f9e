import { readFileSync } from 'node:fs';
import t from 'tap';
import { packagePath } from '../../src/adapters/config/package-root.js';
import { readShipped } from '../support/deployment.js';

await t.test('the build context holds every folder that the package ships', async (t) => {
  const admitted = readFileSync(packagePath('.dockerignore'), 'utf8').split('\n');
  for (const path of readShipped('package.json').files)
    t.ok(admitted.includes(`!${path === 'dist' ? 'src' : path}`), path);
});
