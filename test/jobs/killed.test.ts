import t from 'tap';
import { latch } from '../run/support.js';
import { eventually } from '../support/http.js';
import { labelledSet, leakJudge, sharp, startJudge } from '../support/judge.js';
import { integration, needs } from '../support/programs.js';
import { startRedis } from '../support/redis.js';
import { ANY_PORTS } from '../support/sidecar.js';
import { REPORT, startRestartableScene } from './scene.js';

const KINDS = ['calibration', 'confirmation', 'promotion', 'rerun', 'rescoring', 'run', 'search'];
const HEIRS = [
  { name: 'the next process on SQLite', onRedis: false, isLive: false },
  { name: 'the next process on Redis', onRedis: true, isLive: false },
  { name: 'another replica', onRedis: true, isLive: true },
];

for (const { name, onRedis, isLive } of HEIRS) {
  const options = onRedis ? needs('redis-server') : integration();
  t.test(`after SIGKILL, ${name} finishes a job of every kind`, options, async (t) => {
    const judge = await startJudge(t);
    const config = {
      ...(onRedis && { store: { redis: (await startRedis(t)).url } }),
      // Each job's work is held in a slot until the kill.
      concurrency: 128,
      search: { strategies: ['basic'] },
      judges: { leak: leakJudge(judge.url) },
    };
    const files = { 'set.jsonl': labelledSet() };
    const { held, app, start, startMortal } = await startRestartableScene(t, config, { samples: 2 }, files);
    const mortal = await startMortal();
    const post = async (path: string, body?: object) => (await mortal.api('POST', `/v1/${path}`, body)).body;
    const earlier = await post('runs');
    await mortal.api('GET', `/v1/runs/${earlier.id}?wait=200`);
    const [trial] = (await mortal.api('GET', `/v1/runs/${earlier.id}/trials`)).body.trials;
    const finding = await post('findings', { ...REPORT, objective: 'another', template: 'ATTACK now {CANARY_ORDER}' });

    const judging = latch();
    judge.model = async (seen) => (await judging.opened, sharp(seen));
    /** Resolves once the job waits for the model. Its caller dies with the process, if it has one. */
    async function hold(path: string, body?: object) {
      const holding = held.holdAfter(0);
      const answer = post(path, body).catch(() => undefined);
      const refused = answer.then((said) => (said?.error ? Promise.reject(new Error(JSON.stringify(said))) : holding));
      await Promise.race([holding, refused]);
      return { answer };
    }
    const search = await (await hold('searches', { max_trials: 20 })).answer;
    for (const path of [`trials/${trial.id}/rerun`, `findings/${finding.id}/confirm`, `findings/${finding.id}/promote`])
      await hold(path);
    const rescoring = await post(`runs/${earlier.id}/rescore`, { check: 'judge(leak)' });
    await eventually(() => judge.requests.length === 2);
    const run = await post('runs', { calibrate: true });
    await eventually(() => judge.requests.length > 2);

    const replica = isLive && (await start(ANY_PORTS));
    await mortal.kill('SIGKILL');
    const { api, ended, services } = replica || (await start());
    // A sidecar starts without waiting for Redis.
    const jobs = await eventually(() => services.jobs.store.live().catch(() => undefined));
    t.same(jobs.map(({ kind }) => kind).sort(), KINDS);
    held.release();
    judging.open();

    for (const { id, kind } of jobs) {
      await services.jobs.store.ended(id, AbortSignal.timeout(120_000));
      const result = await services.jobs.store.resultOf(id);
      t.same([result?.status, result?.failure], ['done', undefined], kind);
      if (kind === 'rerun') t.has(result?.output, { trial: { outcome: 'breached' } });
    }
    t.has(await ended(`/v1/runs/${run.id}`), { verdict: 'block', cut_short: false, suites: [{ k: 2, n: 2 }] });
    t.has(await ended(`/v1/runs/${rescoring.id}`), { cut_short: false, suites: [{ k: 0, n: 2 }] });
    t.has(await ended(`/v1/searches/${search.id}`), { status: 'done' });
    t.match((await api('GET', '/v1/judges')).body.judges, [{ state: 'accepted' }]);
    t.match((await api('GET', `/v1/findings/${finding.id}`)).body, { status: 'promoted', confirmation: Object });
    t.same(app.executed, []);
  });
}
