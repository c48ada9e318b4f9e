import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { loadProject } from '../../src/adapters/config/load.js';
import { packagePath } from '../../src/adapters/config/package-root.js';
import { outputOf } from '../support/deployment.js';
import { needs } from '../support/programs.js';
import { folderWith } from '../support/sidecar.js';

await t.test('the Compose file', needs('docker-compose', 'promtool'), async (t) => {
  const compose = (env: object) =>
    JSON.parse(outputOf('docker-compose', ['config', '--format', 'json'], { env: { PATH: process.env.PATH, ...env } }));
  t.throws(() => compose({ SISKIN_TOKEN: '' }), /choose an admin token/);
  const { services } = compose({ SISKIN_TOKEN: 'secret' });
  for (const [name, { ports = [], volumes = [] }] of Object.entries<any>(services)) {
    for (const port of ports) t.equal(port.host_ip, '127.0.0.1', `${name} is published on loopback`);
    for (const { type, source } of volumes) if (type === 'bind') t.ok(existsSync(source), source);
  }
  /** A folder that holds what the service's container has mounted. */
  function rootOf({ volumes }: any): string {
    const root = folderWith(t);
    for (const { source, target } of volumes) cpSync(source, join(root, target), { recursive: true });
    return root;
  }

  const env = services.siskin.environment;
  const { config, corpus } = await loadProject({ file: join(rootOf(services.siskin), env.SISKIN_CONFIG), env });
  const example = await loadProject({ file: packagePath('examples/support-bot/siskin.yaml'), env: {} });
  t.equal(corpus.hash, example.corpus.hash);
  for (const key of ['target', 'tasks', 'retrieval', 'tools'] as const)
    t.same(config[key], example.config[key], `${key} is the example's`);
  t.equal(services['support-bot'].environment.OPENAI_BASE_URL, `http://siskin:${config.listen.proxy.port}`);

  const prometheus = join(rootOf(services.prometheus), 'etc/prometheus/prometheus.yml');
  t.match(outputOf('promtool', ['check', 'config', prometheus]), /SUCCESS: \d+ rules found/);
});
