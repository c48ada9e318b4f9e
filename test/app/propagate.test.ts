import { connect } from 'node:http2';
import { text } from 'node:stream/consumers';
import t from 'tap';
import { Agent, request } from 'undici';
import { selfSigned } from '../support/certificate.js';
import { freePort, serve } from '../support/http.js';
import { needs } from '../support/programs.js';
import { fixture, PRELOAD, startProgram } from './processes.js';

const [port, http2Port] = [await freePort(), await freePort()];
const echo = await serve(t, (request, response) => response.end(request.headers.baggage ?? 'none'));
await startProgram(t, [process.execPath, ...PRELOAD, fixture('relay-app.js')], {
  PORT: port,
  HTTP2_PORT: http2Port,
  ECHO_URL: echo,
});

const ask = async (client: string, baggage?: string, own = '') =>
  (
    await fetch(`http://127.0.0.1:${port}/${client}`, {
      method: 'POST',
      body: own,
      headers: baggage ? { baggage } : {},
    })
  ).text();

for (const client of ['fetch', 'undici', 'request', 'get']) {
  t.test(`${client} carries the trial, and nothing else`, async (t) => {
    t.equal(await ask(client, 'user=7, siskin.trial=abc;p=1,x=2'), 'siskin.trial=abc');
    t.equal(await ask(client), 'none', 'the next request on the connection is in no trial');
    t.equal(await ask(client, 'notsiskin.trial=abc'), 'none');
    t.equal(await ask(client, 'siskin.trial=abc', 'tenant=a'), 'tenant=a,siskin.trial=abc');
    t.equal(await ask(client, 'siskin.trial=abc', 'siskin.trial=abc'), 'siskin.trial=abc');
    const sent = Array.from({ length: 24 }, (_, index) => (index % 3 === 0 ? undefined : `siskin.trial=t${index}`));
    t.same(
      await Promise.all(sent.map((each) => ask(client, each))),
      sent.map((each) => each ?? 'none'),
      'concurrent trials stay apart',
    );
  });
}

t.test('an HTTP/2 server carries it too', async (t) => {
  const session = connect(`http://127.0.0.1:${http2Port}`);
  t.teardown(() => session.destroy());
  t.equal(await text(session.request({ ':path': '/fetch', baggage: 'siskin.trial=abc' })), 'siskin.trial=abc');
});

t.test('so do an HTTPS server and its HTTPS clients', needs('openssl'), async (t) => {
  const [{ cert, keyFile, certFile }, port] = [selfSigned(t), await freePort()];
  await startProgram(t, [process.execPath, ...PRELOAD, fixture('secure-relay-app.js')], {
    PORT: port,
    KEY_FILE: keyFile,
    NODE_EXTRA_CA_CERTS: certFile,
  });
  const dispatcher = new Agent({ connect: { ca: cert } });
  t.teardown(() => dispatcher.destroy());
  for (const client of ['fetch', 'request', 'get']) {
    for (const baggage of ['siskin.trial=abc', undefined, 'siskin.trial=def']) {
      const { body } = await request(`https://127.0.0.1:${port}/${client}`, { dispatcher, headers: { baggage } });
      t.equal(await body.text(), baggage ?? 'none', `${client} with ${baggage}`);
    }
  }
});
