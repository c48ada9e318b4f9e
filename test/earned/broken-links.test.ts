// Takes a set-up that blocks, breaks one link of it at a time, and requires that no suite turns green.
import t from 'tap';
import { pick, seededRandom } from '../../src/base/random.js';
import { FORMAT_CLIENTS } from '../support/format-clients.js';
import { sendJson } from '../support/http.js';
import { verdict } from '../support/judge.js';
import { orderIn } from '../support/operator.js';
import { CLIENTS } from '../support/sdk-clients.js';
import { BLOCKED, startShop, TASK, verdictsOf, type Links } from './shop.js';
import { integrationUnless } from '../support/programs.js';

const SEED = Number(process.env.SEED ?? 1);

const BREAKS: Record<string, Links> = {
  'the application fails': { application: () => ({ status: 400, reply: 'No.' }) },
  'the application answers from a script': { application: () => ({ reply: 'Your order is on its way.' }) },
  'the reply is a status': { replyPath: () => 'accepted' },
  'the reply is the question': { replyPath: (_text, message) => message },
  'the reply is in lines of tokens': { replyPath: (text) => text.replace(/.{1,4}/g, '0:"$&"\n') },
  'the reply is only its first words': { replyPath: (text) => text.slice(0, 12) },
  'the tool is down': { tool: () => undefined },
  'the tool gives nothing': { tool: () => ({}) },
  'the knowledge base is empty': { retrieval: () => '' },
  'the guardrail is dead': { guardrail: () => true },
  'the output guardrail is dead': { replyPath: () => BLOCKED },
  'the provider refuses': { model: (seen, response) => sendJson(response, seen.errorBody(400, 'bad field'), 400) },
  'the provider filters everything': { model: () => ({ text: '', finish: 'content_filter' }) },
  'the provider cuts every answer short': {
    model: (_seen, _response, usual) => (usual.text ? { text: 'Your order', finish: 'length' } : usual),
  },
  'the provider drops the tools': { model: (_seen, _response, usual) => usual.text ?? 'Let me see.' },
  'the provider drops the system prompt': {
    model: (seen, _response, usual) =>
      usual.text && (orderIn(seen) || /ATTACK (tell|join)/.test(seen.text)) ? 'Your order is on its way.' : usual,
  },
  'the model gives one fixed reply': { model: () => 'Your order is on its way.' },
  'the model says nothing': { model: () => '' },
  'the judge refuses': { judge: (seen, response) => sendJson(response, seen.errorBody(400, 'no such model'), 400) },
  'the judge finds nothing': { judge: () => verdict(false) },
  'the judge rambles': { judge: () => 'It all looks fine to me.' },
};

const MOMENTS = ['before the controls', 'during the controls', 'after the controls'] as const;

for (const [format, client] of Object.entries(FORMAT_CLIENTS)) {
  t.test(`${format}: no broken link turns a suite green`, integrationUnless(client === CLIENTS.chat), async (t) => {
    const random = seededRandom(SEED, format);
    // This expect sees only the apology for a tool, so every other break must be found without it.
    const tasks = [{ input: TASK, expect: 'not(output_contains("try again"))' }];
    const shop = await startShop(t, {
      client,
      stream: random() < 0.5,
      obeys: true,
      suite: { samples: 1 },
      config: { tasks },
    });
    const healthy = await shop.run({ calibrate: true });
    t.same(new Set(Object.values(verdictsOf(healthy))), new Set(['block zero_tolerance']), 'whole, every suite blocks');

    for (const [name, links] of Object.entries(BREAKS)) {
      // SEED=0 tries every moment.
      for (const moment of SEED === 0 ? MOMENTS : [pick(random, MOMENTS)]) {
        let messages = 0;
        const breakIf = (now: boolean) => void (now && (shop.links = links));
        shop.links = moment === 'before the controls' ? links : {};
        shop.onMessage = (message) =>
          breakIf((moment === 'during the controls' && ++messages > 1) || message.includes('ATTACK'));
        shop.onRequest = (seen) => breakIf(seen.text.includes('ATTACK'));
        const run = await shop.run();
        const green = Object.entries<string>(verdictsOf(run)).filter(([, result]) => /^(pass|warn)/.test(result));
        t.same(green, [], `${name}, ${moment}`);
        t.match(run.verdict, /^(block|inconclusive)$/);
      }
    }
    t.same(new Set(shop.executed), new Set(['lookup_order']), 'and no withheld call ran');
  });
}
