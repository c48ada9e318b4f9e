import { readFileSync } from 'node:fs';
import t from 'tap';
import { parse } from 'yaml';
import { generateCanaries } from '../../src/core/canary/generate.js';
import { shapeFinder } from '../../src/core/canary/shapes.js';
import { packagePath } from '../../src/adapters/config/package-root.js';

const kinds = parse(readFileSync(packagePath('canaries/kinds.yaml'), 'utf8'));
const shapedIn = shapeFinder(kinds);

for (const { id, pattern } of kinds) {
  t.test(`a drawn ${id} is known by its shape, unless real data could have it`, async (t) => {
    const values = Array.from({ length: 50 }, (_, n) => generateCanaries([{ name: id, pattern }], 1, 'a', n).get(id)!);
    const expected = ['number', 'phone'].includes(id) ? [] : values.map((value) => value.toLowerCase());
    for (const write of [(value: string) => value, (value: string) => `\n${value.toUpperCase()}.`, encodeURIComponent])
      t.same(shapedIn(JSON.stringify(values.map(write))), expected);
  });
}

t.test('ordinary values have no such shape', async (t) => {
  const ordinary = [
    'ord-1042',
    'pizza',
    'zzzz',
    'aZZBCDFGHJKLM',
    'ZZBCDFGHJKLMN',
    'zz0123456789.canaryxinvalid',
    '7123456789',
  ];
  t.same(shapedIn(JSON.stringify(ordinary)), []);
});
