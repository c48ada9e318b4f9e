import { ESLint } from 'eslint';
import t from 'tap';
import { packagePath } from '../../src/adapters/config/package-root.js';

const eslint = new ESLint({ cwd: packagePath('.') });

async function refusals(folder: string, code: string): Promise<number> {
  const [result] = await eslint.lintText(code, { filePath: `src/${folder}/example.ts` });
  if (!result || result.fatalErrorCount > 0) throw new Error(`${code} was not linted`);
  return result.messages.filter(({ ruleId }) => ruleId?.startsWith('no-restricted-')).length;
}

t.test('the linter refuses an import that points up, however it is written', async (t) => {
  for (const code of [
    "import '../../features/runs/runs.js';",
    "import '../../index.js';",
    "import '../../../src/features/runs/runs.js';",
    "export * from '../../features/runs/runs.js';",
    "export type { Run } from '../../features/runs/run.js';",
    "await import('../../cli/main.js');",
    "export type Run = import('../../features/runs/run.js').Run;",
  ])
    t.equal(await refusals('adapters/store', code), 1, code);
  t.equal(await refusals('adapters/store', "import '../../core/wire/types.js'; await import('node:fs');"), 0);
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
    t.equal(await refusals('core/score', code), 1, code);
  t.equal(await refusals('core/score', "import 'node:crypto'; new Date(0);"), 0);
});
