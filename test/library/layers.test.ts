import { ESLint } from 'eslint';
import t from 'tap';
import { packagePath } from '../../src/config/package-root.js';

const eslint = new ESLint({ cwd: packagePath('.') });

async function refusals(folder: string, code: string): Promise<number> {
  const [result] = await eslint.lintText(code, { filePath: `src/${folder}/example.ts` });
  if (!result || result.fatalErrorCount > 0) throw new Error(`${code} was not linted`);
  return result.messages.filter(({ ruleId }) => ruleId?.startsWith('no-restricted-')).length;
}

t.test('the linter refuses an import that points up, however it is written', async (t) => {
  for (const code of [
    "import '../run/runs.js';",
    "import '../index.js';",
    "import '../../src/run/runs.js';",
    "export * from '../run/runs.js';",
    "export type { Run } from '../run/run.js';",
    "await import('../cli/main.js');",
    "export type Run = import('../run/run.js').Run;",
  ])
    t.equal(await refusals('store', code), 1, code);
  t.equal(await refusals('store', "import '../wire/types.js'; await import('node:fs');"), 0);
});

t.test('the linter keeps files, the network and the clock out of the core', async (t) => {
  for (const code of [
    "import 'node:fs';",
    "import 'fs/promises';",
    "await import('undici');",
    "await fetch('');",
    'Date.now();',
    'new Date();',
    'performance.now();',
  ])
    t.equal(await refusals('score', code), 1, code);
  t.equal(await refusals('score', "import 'node:crypto'; new Date(0);"), 0);
});
