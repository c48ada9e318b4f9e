import t from 'tap';
import { serve } from '../support/http.js';
import { lookingUp, obeying } from './models.js';
import { fixture, startApplication, whenInstalled, type Scene } from './scene.js';

const application = fixture('langchain.js', '/extract');

t.test("LangChain, which retries any 5xx, takes Siskin's refusal at once", whenInstalled(application), async (t) => {
  const statuses: number[] = [];
  // Makes each request one of a trial that does not exist.
  const relay = await serve(t, async (request, response, body) => {
    const headers = { 'content-type': 'application/json', 'x-siskin-trial': 'unknown' };
    const reply = await fetch(scene.proxyUrl + request.url, { method: 'POST', headers, body: body.toString() });
    statuses.push(reply.status);
    response.writeHead(reply.status, { 'content-type': 'application/json' }).end(await reply.text());
  });
  const env = () => ({ OPENAI_BASE_URL: `${relay}/v1`, OPENAI_API_BASE: `${relay}/v1` });
  const scene: Scene = await startApplication(t, application, obeying(lookingUp), { env });
  t.match(await scene.post('/extract', { message: 'Hello' }), /400.*trial/);
  t.same(statuses, [400]);
  t.same(scene.provider.requests, []);
});
