import { readFileSync } from 'node:fs';
import t from 'tap';
import { z } from 'zod';
import { keysOf } from '../../scripts/reference/keys.js';
import { referencePages } from '../../scripts/reference/pages.js';
import { configSchema } from '../../src/adapters/config/schema.js';
import { choice, oneOrMany, strict } from '../../src/base/schema.js';

t.test('the generated pages are current', async (t) => {
  for (const [path, text] of await referencePages())
    t.ok(readFileSync(path, 'utf8') === text, `${path} (if not, run "npm run reference")`);
});

t.test('every key of the configuration is described', async (t) => {
  const undescribed = keysOf(configSchema).filter(({ description }) => !description);
  t.same(
    undescribed.map(({ path }) => path),
    [],
  );
});

t.test('keys are found within lists, maps and shorthands, with the defaults that a file gets', async (t) => {
  const rule = strict({ mode: choice(['a', 'b']).default('b'), size: z.int().min(1) });
  const schema = strict({
    named: z.record(z.string(), z.union([z.string(), strict({ rules: oneOrMany(rule) })])),
    again: rule.optional(),
  });
  t.same(
    keysOf(schema).map(({ path, type, required, fallback, like }) => [path, type, required, fallback ?? like]),
    [
      ['named', 'map', true, undefined],
      ['named.NAME.rules', 'map, or a list', true, undefined],
      ['named.NAME.rules[].mode', '`a`, `b`', false, 'b'],
      ['named.NAME.rules[].size', 'integer (≥ 1)', true, undefined],
      ['again', 'map', false, 'named.NAME.rules'],
    ],
  );
});
