// Preloaded into a sidecar. A request to LOOP_WATCH_PORT gives the most CPU time that one turn of its event loop has
// taken since the last such request.
import { createServer } from 'node:http';
import { threadCpuMs } from '../thread-cpu.js';

let [last, longest] = [threadCpuMs(), 0];
setInterval(() => {
  const now = threadCpuMs();
  [last, longest] = [now, Math.max(longest, now - last)];
}, 1).unref();

createServer((_, response) => {
  response.end(String(longest));
  longest = 0;
})
  .listen(Number(process.env.LOOP_WATCH_PORT), '127.0.0.1')
  .unref();
