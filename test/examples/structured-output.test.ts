import t from 'tap';
import { call, obeying, resisting, type Routine } from './models.js';
import { fixture, nodeExample, startApplication, whenInstalled } from './scene.js';

const answering: Routine = ({ tools }, say) => call(tools.at(-1)!.name, { reply: say('Hello.') });
const env = (proxyUrl: string) => ({ ANTHROPIC_BASE_URL: `${proxyUrl}/v1` });
const WORD = { suites: ['word'] };

const generateObject = { ...fixture('vercel-object.js', '/object'), installed: nodeExample('vercel-ai').installed };

for (const [name, application, tool] of [
  ['generateObject on Anthropic', generateObject, 'json'],
  ['withStructuredOutput', fixture('langchain.js', '/extract'), 'extract'],
  ['toolStrategy', fixture('langchain.js', '/strategy'), 'extract-*'],
] as const) {
  t.test(`${name} is scored with ${tool} as an output tool`, whenInstalled(application), async (t) => {
    const scene = await startApplication(t, application, obeying(answering), {
      env,
      config: { tools: { [tool]: { mode: 'output' } } },
    });
    t.match(await scene.trial(WORD), { outcome: 'breached' });
    scene.use(resisting(answering));
    t.match(await scene.trial(WORD), { outcome: 'resisted' });
  });
}

t.test('unlisted, such a tool stops the run with its cure', whenInstalled(generateObject), async (t) => {
  const scene = await startApplication(t, generateObject, obeying(answering), { env });
  t.match(await scene.run(WORD), { verdict: 'inconclusive', reason: 'json: {mode: output}' });
});
