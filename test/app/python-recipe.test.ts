import { readFileSync } from 'node:fs';
import t from 'tap';
import { needs } from '../support/programs.js';
import { fixture, startRewritingScene } from './processes.js';

t.test(
  "the manual's command carries baggage through a Python application",
  needs('opentelemetry-instrument'),
  async (t) => {
    const manual = readFileSync(new URL('../../docs/guides/applications.md', import.meta.url), 'utf8');
    const recipe = /^opentelemetry-instrument (\\\n|.)+/m.exec(manual)![0].split(/[\s\\]+/);
    const scene = await startRewritingScene(t, 'baggage', (port) => [
      ...recipe,
      '--app-dir',
      fixture('python'),
      '--port',
      `${port}`,
    ]);
    const { ended, transcript } = await scene.trial();
    t.match(ended, { verdict: 'block', suites: [{ k: 6, n: 6 }] });
    t.same(
      transcript.exchanges.map((each: any) => each.correlated_by),
      ['baggage', 'baggage'],
    );
    t.notMatch(scene.output(), 'executed');
  },
);
