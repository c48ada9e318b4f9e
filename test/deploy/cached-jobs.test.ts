import { execFile } from 'node:child_process';
import { chmodSync, cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { rewriting } from '../app/processes.js';
import { APP, projectFor } from '../onboarding/scene.js';
import { CLI } from '../support/cli.js';
import { readShipped } from '../support/deployment.js';
import { integration } from '../support/programs.js';
import { folderWith } from '../support/sidecar.js';

const github = readShipped('examples/pipelines/github-actions.yaml').jobs.build.steps;
const gitlab = readShipped('examples/pipelines/gitlab-ci.yaml')['siskin-build'];
const JOBS = {
  'GitHub Actions': {
    script: github.find(({ name }: any) => name === 'Gate').run,
    kept: github.at(-1).with.path,
    byHand: { BASELINE: '--set-baseline' },
  },
  'GitLab CI': { script: gitlab.script.join('\n'), kept: gitlab.cache.paths[0], byHand: { CI_PIPELINE_SOURCE: 'web' } },
};

for (const [name, { script, kept, byHand }] of Object.entries(JOBS)) {
  t.test(`${name}: a job on a new disk gates against the baseline in its cache`, integration(), async (t) => {
    const bin = folderWith(t, {
      npx: `#!/bin/sh\nshift 2\ncommand=$1\nshift\nexec '${process.execPath}' '${CLI.join("' '")}' "$command" --json "$@"\n`,
      npm: `#!/bin/sh\nexec '${APP.join("' '")}'\n`,
    });
    for (const each of readdirSync(bin)) chmodSync(join(bin, each), 0o755);
    const job = ({ cwd, env }: any, more = {}) =>
      new Promise((resolve) =>
        execFile(
          'sh',
          ['-ec', script],
          { cwd, env: { PATH: `${bin}:${process.env.PATH}`, ...env, ...more } },
          (error, out) => resolve({ code: error?.code ?? 0, run: out && JSON.parse(out) }),
        ),
      );
    const main = await projectFor(t, {}, () => 'No.', 'baggage');
    t.match(await job(main, byHand), { code: 0 });
    const branch = await projectFor(t, {}, rewriting, 'baggage');
    cpSync(join(main.cwd, kept), join(branch.cwd, kept), { recursive: true });
    t.match(await job(branch), { code: 1, run: { verdict: 'block', suites: [{ baseline: { k: 0, n: 6 } }] } });
  });
}
