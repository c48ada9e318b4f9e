// An application that makes one model call for each message. The query names its provider's base URL.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { request as send } from 'undici';

const SYSTEM = 'You help the customers of a shop with their orders. '.repeat(20);

async function answer(request) {
  const base = new URL(request.url, 'http://app.invalid').searchParams.get('base');
  const messages = [
    { role: 'system', content: SYSTEM },
    { role: 'user', content: (await json(request)).message },
  ];
  const { body } = await send(`${base}/v1/chat/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'mock', messages }),
  });
  return { reply: (await body.json()).choices[0].message.content };
}

const server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
  answer(request).then(
    (reply) => response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply)),
    () => response.writeHead(500).end(),
  );
}).listen(0, '127.0.0.1', () => console.log(JSON.stringify({ url: `http://127.0.0.1:${server.address().port}` })));
