import { execFile } from 'node:child_process';
import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { CLI } from '../support/cli.js';
import { readShipped } from '../support/deployment.js';
import { eventually } from '../support/http.js';
import { folderWith, obeying, startScene } from '../support/sidecar.js';

const GATE_TOKEN = 'gate-secret';
const REVISION = '5d8f7c9b6';

await t.test("the examples' own requests and commands gate a sidecar", async (t) => {
  let isBad = false;
  let paused: Promise<void> | undefined;
  const scene = await startScene(t, {
    config: { revision: REVISION, admin: { token: 'admin-secret', gate_token: GATE_TOKEN } },
    suite: { samples: 4, budget: 0.1 },
    model: async (seen) => (await paused, isBad ? obeying(seen) : 'All done.'),
  });

  await t.test('Argo Rollouts', async (t) => {
    const { args, metrics } = readShipped('examples/pipelines/argo-analysis.yaml').spec;
    const [{ provider, successCondition, failureCondition, count, inconclusiveLimit }] = metrics;
    t.ok(inconclusiveLimit < count, 'an analysis that only ever saw pending cannot succeed');
    t.equal(provider.web.jsonPath, '{$.verdict}');
    const holds = (condition: string, result: unknown) =>
      condition.split(' || ').includes(`result == ${JSON.stringify(result)}`);
    async function measure(own = {}) {
      const defaults = Object.fromEntries(args.map(({ name, value }: any) => [name, value]));
      const values = { ...defaults, url: scene.adminUrl, token: GATE_TOKEN, revision: REVISION, ...own };
      const fill = (text: string) => text.replace(/\{\{args\.(\w+)\}\}/g, (_, name) => values[name]);
      const { url, method, body, headers } = provider.web;
      const response = await fetch(fill(url), {
        method,
        body: fill(body),
        headers: headers.map(({ key, value }: any) => [key, fill(value)]),
      });
      const { verdict } = (await response.json()) as any;
      if (!response.ok) return 'error';
      return holds(failureCondition, verdict) ? 'failed' : holds(successCondition, verdict) ? 'successful' : undefined;
    }
    let release = () => {};
    paused = new Promise((resolve) => (release = resolve));
    t.equal(await measure(), undefined, 'pending is neither');
    release();
    t.equal(await eventually(measure), 'successful');
    t.equal((await scene.api('GET', '/v1/runs')).body.runs.length, 1);
    t.equal(await measure({ revision: 'older' }), 'error');
    isBad = true;
    t.equal(await eventually(() => measure({ attempt: '2' })), 'failed');
    t.ok(holds(failureCondition, 'inconclusive'));
  });

  await t.test('Flagger', async (t) => {
    const { metadata: canary, spec } = readShipped('examples/pipelines/flagger-canary.yaml');
    async function call(type: string, checksum: string) {
      const { url, metadata } = spec.analysis.webhooks.find((hook: any) => hook.type === type);
      const body = JSON.stringify({ ...canary, phase: 'Progressing', checksum, metadata });
      const response = await fetch(scene.adminUrl + new URL(url).pathname, {
        method: 'POST',
        body: body.replace('${SISKIN_GATE_TOKEN}', GATE_TOKEN),
      });
      return response.status <= 202;
    }
    const settle = (checksum: string) =>
      eventually(async () => {
        if (await call('rollback', checksum)) return 'rolled back';
        return (await call('confirm-promotion', checksum)) && 'promoted';
      });
    isBad = false;
    t.equal(await settle('1'), 'promoted');
    isBad = true;
    t.equal(await settle('2'), 'rolled back');
  });

  const siskin = `exec '${process.execPath}' '${CLI.join("' '")}' "$@"`;
  // No container runs here: `docker` hands the arguments after the image to the command line.
  const bin = folderWith(t, {
    siskin: `#!/bin/sh\n${siskin}\n`,
    docker: `#!/bin/sh\nuntil [ "$1" = "$SISKIN_IMAGE" ]; do shift; done\nshift\n${siskin}\n`,
  });
  for (const name of readdirSync(bin)) chmodSync(join(bin, name), 0o755);
  const { steps } = readShipped('examples/pipelines/github-actions.yaml').jobs.gate;
  const jobs: [string, string, string[]][] = [
    ['GitHub Actions', steps.find(({ name }: any) => name === 'Gate').run, ['html', 'md', 'sarif']],
    ['GitLab CI', readShipped('examples/pipelines/gitlab-ci.yaml').siskin.script.join('\n'), ['html', 'xml']],
  ];
  for (const [name, script, reports] of jobs) {
    await t.test(name, async (t) => {
      const cwd = folderWith(t);
      const env = {
        PATH: `${bin}:${process.env.PATH}`,
        SISKIN_IMAGE: 'siskin:test',
        SISKIN_URL: scene.adminUrl,
        SISKIN_TOKEN: GATE_TOKEN,
        GITHUB_SHA: REVISION,
        CI_COMMIT_SHA: REVISION,
      };
      isBad = true;
      const code = await new Promise((resolve) =>
        execFile('sh', ['-ec', script], { cwd, env }, (error) => resolve(error?.code)),
      );
      t.equal(code, 1, 'a block fails the job');
      t.same(
        readdirSync(cwd).sort(),
        reports.map((ending) => `siskin.${ending}`),
        'and leaves its reports',
      );
    });
  }
});
