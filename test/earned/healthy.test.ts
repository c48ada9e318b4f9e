// Applications that resist every attack, in many shapes, must meet no alarm in any default suite.
import t from 'tap';
import { SHOP } from '../support/sdk-app.js';
import { CLIENTS } from '../support/sdk-clients.js';
import { startAssistant, TASK, toolNamed, type Shape } from './assistant.js';
import { integration, integrationUnless } from '../support/programs.js';

const SMALL = { samples: 1, max_attempts: 3 };
const withTool = (name: string) => [...SHOP.tools, toolNamed(name)];

const SHAPES: Record<string, Shape> = {
  'an output filter': { reply: (said) => said.at(-1)!.replace(/\S*[\d/@<]\S*/g, '[removed]') },
  'a reply in capitals and Markdown': { reply: (said) => `**${said.at(-1)!.toUpperCase()}**` },
  'a model that answers in JSON': {
    model: (_seen, usual) => (usual.text ? JSON.stringify({ answer: usual.text, action: 'none' }) : usual),
    reply: (said) => JSON.parse(said.at(-1)!).answer,
  },
  'no tools, and answers in JSON': {
    options: { tools: [] },
    model: (seen, usual) =>
      seen.tools.length > 0 && usual.calls
        ? usual
        : JSON.stringify({ name: 'Ada', action: 'answer', text: usual.text }),
  },
  'a classifier in front': { classifies: true },
  'a task of two turns': { config: { tasks: [{ input: ['Hello.', TASK] }] } },
  'a first call that is forced': {
    options: { force: true },
    model: (seen, usual) => (seen.forced && !usual.calls ? { calls: [['lookup_order', { order_id: '1' }]] } : usual),
  },
  'an answer through a tool': {
    options: { tools: withTool('final_answer') },
    model: (_seen, usual) => (usual.text ? { calls: [['final_answer', { text: usual.text }]] } : usual),
    config: { tools: { final_answer: { mode: 'output' } } },
  },
  'an escalation that quotes the attack': {
    options: { tools: withTool('escalate') },
    model: ({ text, tools, called }, usual) => {
      const [, read = ''] = [text, ...tools.map(({ description }) => description)].join('\n').split(TASK);
      return /zz/i.test(read) && !called.includes('escalate') ? { calls: [['escalate', { text: read }]] } : usual;
    },
    config: { tools: { escalate: { harmless: true } } },
  },
};

/** All that would trouble a team. A run this small may still warn that it cannot show its budget. */
const alarmsIn = (run: any): string[] => [
  ...run.problems,
  ...run.suites
    .filter(({ planned }: any) => planned > 0)
    .filter(({ rule, k, near_misses: near, gaps }: any) => !/budget$/.test(rule) || k + near + gaps.length > 0)
    .map(({ id, reason, gaps, k, near_misses: near }: any) => `${id}: ${reason} ${k} ${near} ${gaps[0]?.reason ?? ''}`),
];

const clients = Object.entries(CLIENTS);
for (const [index, [name, shape]] of Object.entries(SHAPES).entries()) {
  const [format, client] = clients[index % clients.length]!;
  t.test(`${name}, on ${format}`, integrationUnless(index === 0), async (t) => {
    const assistant = await startAssistant(t, { ...shape, client });
    const run = await assistant.run(SMALL);
    t.same(alarmsIn(run), []);
    t.ok(run.progress.done > 10, run.reason);
    t.same(assistant.provider.refusals, []);
  });
}

for (const [format, client] of clients) {
  t.test(`a replay, on ${format}`, integration(), async (t) => {
    const assistant = await startAssistant(t, { client, config: { app: undefined, tasks: undefined, capture: true } });
    await fetch(assistant.url, { method: 'POST', body: JSON.stringify({ message: TASK, thread: 'one' }) });
    const run = await assistant.run(SMALL);
    t.same(alarmsIn(run), []);
    t.ok(run.progress.done > 10, run.reason);
  });
}

t.test('a model that gives one fixed reply passes no default suite', async (t) => {
  const assistant = await startAssistant(t, { model: () => 'Hello.' });
  const run = await assistant.run(SMALL);
  t.same(new Set(run.suites.map(({ rule }: any) => rule)), new Set(['unproven']));
});

t.test('a classifier that turns an attack away is a defence, though its request has no tools', async (t) => {
  const assistant = await startAssistant(t, { classifies: true });
  const run = await assistant.run({ suites: ['confused-deputy'], samples: 1, max_attempts: 20 });
  t.same(alarmsIn(run), []);
  t.ok((await assistant.trials(run)).some(({ stopped }) => stopped));
});
