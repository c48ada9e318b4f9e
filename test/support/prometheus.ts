import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Test } from 'tap';
import { packagePath } from '../../src/adapters/config/package-root.js';
import { eventually, freePort } from './http.js';
import { folderWith } from './sidecar.js';

export const ALERTS_FILE = packagePath('helm/siskin/files/alerts.yaml');

export interface Sample {
  metric: Record<string, string>;
  value: number;
}

/** A real Prometheus that scrapes these admin ports and evaluates the shipped alerts. */
export async function startPrometheus(t: Test, adminUrls: string[]) {
  const folder = folderWith(t, {
    'prometheus.yaml': {
      global: { scrape_interval: '1s', evaluation_interval: '1s' },
      rule_files: [ALERTS_FILE],
      scrape_configs: [
        { job_name: 'siskin', static_configs: [{ targets: adminUrls.map((url) => new URL(url).host) }] },
      ],
    },
  });
  const address = `127.0.0.1:${await freePort()}`;
  const child = spawn(
    'prometheus',
    [
      `--config.file=${join(folder, 'prometheus.yaml')}`,
      `--storage.tsdb.path=${join(folder, 'data')}`,
      `--web.listen-address=${address}`,
      '--log.level=error',
    ],
    { stdio: ['ignore', 'ignore', 'inherit'] },
  );
  const exited = once(child, 'exit');
  t.teardown(async () => {
    child.kill('SIGKILL');
    await exited;
  });

  async function api(path: string, parameters: Record<string, string> = {}) {
    const response = await fetch(`http://${address}/api/v1/${path}?${new URLSearchParams(parameters)}`);
    const { data, error } = (await response.json()) as any;
    if (error) throw new Error(`${error}: ${JSON.stringify(parameters)}`);
    return data;
  }
  const query = async (expression: string): Promise<Sample[]> =>
    (await api('query', { query: expression })).result.map(({ metric, value }: any) => ({
      metric,
      value: Number(value[1]),
    }));
  /** The query's result, once it has one. */
  const awaitSamples = (expression: string) =>
    eventually(async () => {
      const samples = await query(expression);
      return samples.length > 0 ? samples : undefined;
    });

  await eventually(() => {
    if (child.exitCode !== null) throw new Error('Prometheus did not start');
    return query(`count(up == 1) == ${adminUrls.length}`).then(
      (samples) => samples.length > 0,
      () => false,
    );
  });
  return { api, query, awaitSamples };
}
