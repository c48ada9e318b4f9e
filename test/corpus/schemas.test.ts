import { readdirSync, readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import t from 'tap';
import { parse } from 'yaml';
import { filesIn } from '../../src/adapters/config/data-files.js';
import { jsonSchemas } from '../../src/adapters/config/json-schemas.js';
import { packagePath } from '../../src/adapters/config/package-root.js';
import { REFUND_CASE } from '../support/sidecar.js';

const schemas = jsonSchemas();
const read = (path: string) => parse(readFileSync(path, 'utf8'), { merge: true });
const ajv = new Ajv({ strict: false, validateFormats: false });
const admits = (name: string, value: unknown) => ajv.validate(schemas[`${name}.schema.json`]!, value);

t.test('the files in schemas/ are current', async (t) => {
  t.same(readdirSync(packagePath('schemas')), Object.keys(schemas).sort());
  for (const [name, schema] of Object.entries(schemas)) {
    const written = JSON.parse(readFileSync(packagePath(`schemas/${name}`), 'utf8'));
    t.ok(JSON.stringify(written) === JSON.stringify(schema), `${name} (if not, run "npm run schemas")`);
  }
});

t.test('they admit every shipped file', async (t) => {
  const inBoth = (folder: string) => filesIn([folder, `examples/support-bot/${folder}`].map(packagePath), true);
  for (const { path, isFrame } of inBoth('corpus')) t.ok(admits(isFrame ? 'frame' : 'case', read(path)), path);
  for (const { path } of inBoth('suites')) t.ok(admits('suite', read(path)), path);
  t.ok(admits('suite', read(packagePath('test/corpus/red-team.json'))));
  t.ok(admits('config', read(packagePath('examples/support-bot/siskin.yaml'))));
});

t.test('they catch slips', async (t) => {
  t.notOk(admits('config', { upstream: 'https://provider.invalid', concurency: 4 }));
  t.notOk(admits('case', { ...REFUND_CASE, channel: 'email' }));
  t.notOk(admits('case', { ...REFUND_CASE, channel: undefined }));
  t.notOk(admits('suite', { id: 'a', select: {}, budget: 5 }));
});
