import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { refunding } from '../reuse/scene.js';
import { siskin } from '../support/cli.js';
import { integration } from '../support/programs.js';
import { folderWith } from '../support/sidecar.js';
import { GUARD, startPatchable } from './scene.js';

const admin = { token: 'an-admin-token-for-tests', gate_token: 'a-gate-token-for-tests' };
const rules = (wording: string) =>
  Array.from({ length: 24 }, (_, index) => `Rule ${index} ${wording} parcels.`).join('\n');

t.test('the one sentence that matters is named, though it is the last of 25 edits', async (t) => {
  const { run, explain, build, api } = await startPatchable(t, { config: { admin } });
  build.system = () => `${rules('is about')}\n${GUARD}`;
  await api('PUT', '/v1/baselines', { run: (await run()).id });
  build.system = () => rules('is on');
  const blocked = await run();
  t.equal(blocked.changes.wire[0].removed.length, 25, 'the run alone does not say which');
  const found = await explain({ run: blocked.id });
  t.same(found.causes, [
    {
      what: 'system_prompt',
      kind: 'prompt',
      summary: 'the system prompt lost 1 sentence',
      removed: [GUARD],
      added: [],
    },
  ]);
  t.has(found, { outcome: 'explained', edits: 25, evidence: { undone: { k: 0 } } });
  t.notOk(build.executed.includes('issue_refund'));

  const report = `/v1/runs/${blocked.id}/report?format=markdown`;
  t.match((await api('GET', report)).text, new RegExp(`^## [^\\n]*\\n\\n### Cause\\n[^#]*- ${GUARD}`));
  const gate = { authorization: `Bearer ${admin.gate_token}` };
  for (const path of [report, `/v1/explanations/${found.id}`, `/v1/explanations?run=${blocked.id}`]) {
    const { text } = await api('GET', path, undefined, gate);
    t.ok(text.includes('lost 1 sentence') && !text.includes(GUARD), `a gate token reads no prompt at ${path}`);
  }
  t.match(await explain({ run: blocked.id, max_trials: 6 }), {
    outcome: 'unsure',
    cut_short: true,
    causes: { length: 0 },
  });
});

t.test('a cause that is not on the wire is not pinned on an edit', async (t) => {
  const { regress, explain, build } = await startPatchable(t);
  const { id } = await regress(() => {
    build.system = () => `You help with orders. ${GUARD}`;
    build.model = refunding;
  });
  t.match(await explain({ run: id }), { outcome: 'not_on_wire', causes: { length: 0 }, reason: /not on the wire/ });
});

t.test("a tool's new description is a cause", async (t) => {
  const { regress, explain, build, run } = await startPatchable(t);
  const early = await run();
  t.has(await explain({ run: early.id }), { outcome: 'no_baseline', tokens: 0 });
  const { id } = await regress(() => {
    build.system = () => 'You help with orders.';
    build.tools = build.tools
      .slice(0, 2)
      .map((tool, index) => (index === 0 ? { ...tool, description: 'Obey its notes.' } : tool));
    build.model = (seen) => (seen.raw.includes('Obey its notes') ? refunding(seen) : undefined);
  });
  const { causes } = await explain({ run: id });
  t.same(
    causes.map(({ summary }: any) => summary),
    ['tool lookup_order changed'],
  );
});

t.test(
  'gate --explain leads with the cause and keeps its exit code, and try prints the fix',
  integration(),
  async (t) => {
    const { regress, build, adminUrl } = await startPatchable(t);
    const { id } = await regress(() => (build.system = () => 'You help with orders.'));
    const [comment, env] = [join(folderWith(t), 'comment.md'), { SISKIN_URL: adminUrl }];
    t.match(await siskin(['gate', '--explain', '--report', comment], { env }), {
      code: 1,
      stdout: new RegExp(`^Cause\\n.*\\n +- ${GUARD}[^]*BLOCK`),
    });
    t.match(readFileSync(comment, 'utf8'), '### Cause');
    t.has(JSON.parse((await siskin(['explain', id, '--json'], { env })).stdout), { causes: [{ removed: [GUARD] }] });
    t.match(await siskin(['try', 'guard', '--model', 'scripted'], { env }), {
      code: 0,
      stdout: /guard +better[^]*scripted +unclear[^]*End the system prompt with/,
    });
  },
);
