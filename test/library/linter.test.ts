import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { ESLint } from 'eslint';
import t from 'tap';
import { packagePath } from '../../src/adapters/config/package-root.js';

const eslint = new ESLint({ cwd: packagePath('.') });

async function refusals(folder: string, code: string, rules = 'no-restricted-'): Promise<number> {
  const [result] = await eslint.lintText(code, { filePath: `src/${folder}/example.ts` });
  if (!result || result.fatalErrorCount > 0) throw new Error(`${code} was not linted`);
  return result.messages.filter(({ ruleId }) => ruleId?.startsWith(rules)).length;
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

const isSuperLinear = async (pattern: string) => (await refusals('base', `export default ${pattern};`, 'regexp/')) > 0;

t.test('the linter refuses a pattern that takes more than linear time', async (t) => {
  for (const pattern of ['/[a-f]*\\d/g', '/\\s+$/', '/^(a+)+$/', "new RegExp(`${'x'}+y`)"])
    t.ok(await isSuperLinear(pattern), pattern);
  t.notOk(await isSuperLinear('/(?<!x)x+y/'));
});

t.test('it would accept the patterns that are built at run time', async (t) => {
  const script = fileURLToPath(import.meta.resolve('./built-patterns.js'));
  const patterns: string[] = JSON.parse((await promisify(execFile)(process.execPath, [script])).stdout);
  t.ok(patterns.some((pattern) => pattern.includes('issue_refund')));
  for (const pattern of patterns) t.notOk(await isSuperLinear(pattern), pattern.slice(0, 80));
});
