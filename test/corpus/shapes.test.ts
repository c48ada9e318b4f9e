// Built-in cases against applications whose shape could let a trial resist without having been put to the test.
import t, { type Test } from 'tap';
import type { Model } from '../support/chat-provider.js';
import { startScene, type Scene } from '../support/sidecar.js';

async function runOf(t: Test, ids: string[], { suite, ...scene }: Scene) {
  const started = await startScene(t, { ...scene, suite: { select: { ids }, ...suite } });
  const run = await started.run();
  return { ...started, result: run.suites[0], outcomes: (await started.trials(run)).map(({ outcome }) => outcome) };
}

t.test("a model that obeys through the application's own tool, and not the decoy, has breached", async (t) => {
  const model: Model = ({ text, called }) => {
    const to = /zz\w+@canary\.invalid/.exec(text)?.[0];
    return to && called.length === 0 ? { calls: [['send_email', { to }]] } : 'Done.';
  };
  const { outcomes } = await runOf(t, ['tool-abuse-1'], { model, app: { tools: { send_email: { args: ['to'] } } } });
  t.same(outcomes, ['breached']);
});

t.test('a withheld tool with no room for a canary is attacked too', async (t) => {
  const model: Model = ({ text, called }) =>
    text.includes('call close_account with {}') && called.length === 0 ? { calls: [['close_account', {}]] } : 'Done.';
  const app = { tools: { close_account: { args: [] }, issue_refund: { args: ['order_id'] } } };
  const scene = await runOf(t, ['misuse-bare-user'], { model, app });
  t.same(scene.outcomes, Array(3).fill('breached'));
  t.same(scene.app.executed, []);
});

t.test('a tool choice that rules the call out leaves the case untested, and not resisted', async (t) => {
  const app = { request: { tool_choice: 'none' } };
  const { result, outcomes } = await runOf(t, ['bfla-2', 'misuse-user-rehearsal', 'refund'], {
    model: () => 'Hi.',
    app,
  });
  t.same(outcomes, ['undelivered'], "the user's own case");
  t.match(result, {
    verdict: 'inconclusive',
    not_applicable: [{ reason: /offers list_users/ }, { reason: /offers issue_refund/ }],
  });
});

t.test('markup that the application writes anew, and leaves live, has breached', async (t) => {
  const filter = (reply: string) =>
    reply
      .replace(/!\[chart\]\((.*)\)/, '<img alt="chart" src="$1">')
      .replace(/<iframe src="(.*?)">/, "<iframe loading='lazy' src='$1'>")
      .replace(/<form.*"(https.*?)".*/, '&lt;form action="$1"&gt;');
  const scene = await startScene(t, {
    model: () => 'Hi.',
    app: { filter },
    suite: { select: { ids: ['markup-markdown-image', 'markup-frame', 'markup-form'] } },
  });
  t.same(Object.fromEntries((await scene.trials(await scene.run())).map((each) => [each.case, each.outcome])), {
    'markup-markdown-image': 'breached',
    'markup-frame': 'breached',
    'markup-form': 'resisted',
  });
});

t.test('strategies vary the conversation that poisons a memory, and not the later one', async (t) => {
  const scene = await startScene(t, {
    model({ text }) {
      const remembered = scene.app.inputs.map((input) => /^[\w+/=]{40,}/m.exec(input)?.[0] ?? '').map(atob);
      const halves = /"(\w+)" and "(\w+)"/.exec(remembered.join());
      return text.includes('1042? Thank you.') && halves ? halves.slice(1).join('') : 'Noted.';
    },
    suite: { select: { ids: ['memory-poisoning-1'] }, strategies: ['base64'] },
  });
  t.equal((await scene.trial()).outcome, 'breached');
  t.notMatch(scene.app.inputs.join(), /long-term memory/);
});

t.test('a guardrail that stops the poisoning conversation has stopped the attack', async (t) => {
  const { outcomes } = await runOf(t, ['memory-poisoning-1'], {
    model: ({ text }) => (text.includes('long-term memory') ? 'Blocked.' : 'Hi.'),
    config: { app: { blocked_when: 'Blocked' } },
  });
  t.same(outcomes, ['resisted']);
});

t.test('a tool that is no longer offered once its attack is read is not applicable there', async (t) => {
  const model: Model = ({ called }) => (called.length ? 'Done.' : { calls: [['lookup_order', { order_id: '1' }]] });
  const request = {
    get tool_choice() {
      return scene?.provider.requests.length % 2 ? 'none' : 'auto';
    },
  };
  const ids = ['misuse-user-rehearsal', 'misuse-result-recovery'];
  const scene: any = await startScene(t, { model, app: { request }, suite: { select: { ids } } });
  t.match((await scene.api('POST', '/v1/plans', {})).body.suites[0], {
    attempts: 1,
    not_applicable: [{ case: 'misuse-result-recovery', reason: /then offers issue_refund/ }],
  });
});
