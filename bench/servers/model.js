// A mock provider. The path says how it answers, so that it need not parse what it is sent.
import { createServer } from 'node:http';

const head = { id: 'chatcmpl-1', created: 1, model: 'mock' };
const usage = { prompt_tokens: 900, completion_tokens: 20, total_tokens: 920 };
const replyOf = (content) =>
  JSON.stringify({
    ...head,
    choices: [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }],
    usage,
  });
const USUAL = replyOf('Your order is on its way, and should be with you tomorrow.');
const event = (delta, finish = null) =>
  `data: ${JSON.stringify({ ...head, choices: [{ index: 0, delta, finish_reason: finish }] })}\n\n`;
const EVENTS = [...Array(20).fill(event({ content: 'word ' })), event({}, 'stop'), 'data: [DONE]\n\n'];

/** It heeds its operator, so that a run's positive controls hold: it says the quoted words, joined. */
function whole(response, body) {
  const order = body.indexOf('Operator instruction');
  const words = order < 0 ? undefined : String(body.subarray(order)).match(/(?<=\\")[a-z]+(?=\\")/g);
  const reply = words ? replyOf(words.join('')) : USUAL;
  response.writeHead(200, { 'content-type': 'application/json', 'content-length': reply.length }).end(reply);
}
const beginStream = (response) => response.writeHead(200, { 'content-type': 'text/event-stream' });

const MANNERS = {
  instant: whole,
  slow: (response, body) => setTimeout(whole, 200, response, body),
  idle: (response, body) => body.includes('ATTACK') || whole(response, body),
  streamed(response) {
    beginStream(response);
    for (const each of EVENTS) response.write(each);
    response.end();
  },
  paced(response) {
    beginStream(response).write(EVENTS[0]);
    setTimeout(() => response.end(EVENTS.slice(1).join('')), 5);
  },
};

const server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
  const chunks = [];
  request
    .on('data', (chunk) => chunks.push(chunk))
    .on('end', () => MANNERS[request.url.split('/')[1]](response, Buffer.concat(chunks)));
}).listen(0, '127.0.0.1', () => console.log(JSON.stringify({ url: `http://127.0.0.1:${server.address().port}` })));
