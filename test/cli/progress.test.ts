import t from 'tap';
import { showProgress } from '../../src/cli/output/progress.js';

function streamLike(traits: Partial<NodeJS.WriteStream>) {
  const written: string[] = [];
  return { written, stream: { ...traits, write: (text: string) => written.push(text) > 0 } as NodeJS.WriteStream };
}
const running = (done: number) => ({ status: 'running' as const, progress: { done, planned: 1200 } });

t.test('the bar never fills a line, which could not be drawn over', async (t) => {
  process.env.TERM = 'xterm';
  for (const columns of [10, 40, 80]) {
    const { stream, written } = streamLike({ isTTY: true, columns });
    const progress = showProgress(stream);
    progress.update({ ...running(0), status: 'queued' });
    progress.update(running(600));
    for (const line of written) t.ok(line.replace('\r\x1b[K', '').length < columns, line);
    if (columns > 10) t.match(written[1], /█+░+ 600\/1200 trials$/);
  }
});

t.test('elsewhere there is a plain line for each tenth, and for each minute of silence', async (t) => {
  process.env.TERM = 'dumb';
  for (const isTTY of [false, true]) {
    const { stream, written } = streamLike({ isTTY });
    let now = 0;
    const progress = showProgress(stream, () => now);
    for (const done of [0, 50, 120, 121]) progress.update(running(done));
    now = 60_000;
    progress.update(running(122));
    progress.end();
    t.same(written, ['0/1200 trials\n', '120/1200 trials\n', '122/1200 trials, about 9 min left\n']);
  }
});
