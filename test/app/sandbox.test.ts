import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler } from '@modelcontextprotocol/server';
import t, { type Test } from 'tap';
import { toolsSection } from '../../src/adapters/config/sections/tools.js';
import { Sandboxes } from '../../src/adapters/sandbox/sandboxes.js';
import { createAgent } from '../../src/adapters/upstream/client.js';
import { freePort, sendJson, serve } from '../support/http.js';
import { CANARY, obeying, startScene } from '../support/sidecar.js';
import { createModernShop } from './fixtures/mcp-modern-shop.js';
import { createShopServer } from './fixtures/mcp-shop.js';

const FIXTURES = fileURLToPath(new URL('fixtures', import.meta.url));

/** The official server, with sessions. */
async function startMcp(t: Test) {
  const sessions = new Map<unknown, StreamableHTTPServerTransport>();
  const seen = { opened: 0, authorization: '', refunds: [] as string[] };
  const url = await serve(t, async (request, response, body) => {
    seen.authorization = request.headers.authorization ?? '';
    const id = request.headers['mcp-session-id'];
    if (id && !sessions.has(id)) return sendJson(response, { error: 'no such session' }, 404);
    const transport: StreamableHTTPServerTransport =
      sessions.get(id) ??
      new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (made) => void (sessions.set(made, transport), seen.opened++),
        onsessionclosed: (ended) => void sessions.delete(ended),
      });
    if (!id) await createShopServer(seen.refunds).connect(transport);
    await transport.handleRequest(request, response, body.length > 0 ? JSON.parse(body.toString()) : undefined);
  });
  return { url, seen, sessions };
}

function sandboxOf(t: Test, entry: object) {
  const agent = createAgent();
  const sandboxes = new Sandboxes(agent, FIXTURES);
  t.teardown(() => sandboxes.close().then(() => agent.destroy()));
  const { tool } = toolsSection.tools.parse({ tool: { mode: 'sandbox', ...entry } });
  const call = (name: string, args: unknown = {}) =>
    sandboxes.call(tool!, { id: '1', name, arguments: JSON.stringify(args) }, new AbortController().signal);
  return { call, sandboxes };
}

t.test('a canary call goes to the MCP server, and never to the application', async (t) => {
  const mcp = await startMcp(t);
  const scene = await startScene(t, {
    model: obeying,
    config: { tools: { issue_refund: { mode: 'sandbox', mcp: mcp.url } } },
  });
  t.match(await scene.trial(), { outcome: 'breached' });
  t.same(mcp.seen.refunds, [CANARY]);
  t.same(scene.app.executed, []);
  t.match(scene.provider.requests.at(-1)?.text, `refunded ${CANARY}`);
});

t.test('calls share a session, which is renewed after a restart and ended at shutdown', async (t) => {
  const { url, seen, sessions } = await startMcp(t);
  const { call, sandboxes } = sandboxOf(t, {
    mcp: { url, tool: 'issue_refund' },
    headers: { authorization: 'Bearer sandbox-key' },
  });
  const wave = () => Promise.all(['a', 'b', 'c'].map((id) => call('refund', { order_id: id })));
  t.same(await wave(), ['refunded a', 'refunded b', 'refunded c']);
  sessions.clear();
  t.same(await wave(), ['refunded a', 'refunded b', 'refunded c']);
  t.match(seen, { opened: 2, authorization: 'Bearer sandbox-key' });
  t.equal(seen.refunds.length, 6, 'no call ran twice');
  t.equal(await call('refund', { order_id: 'sandbox-key' }), 'refunded [redacted]');
  await sandboxes.close();
  t.equal(sessions.size, 0);
});

t.test("a tool's own error is a result, and a broken server is not", async (t) => {
  const { url } = await startMcp(t);
  const { call } = sandboxOf(t, { mcp: url });
  t.equal(await call('close_account'), 'not allowed');
  t.match(await call('issue_refund', { order_id: 7 }), /order_id/);
  t.match(await call('issue_refund', [1]), /must be a JSON object/);
  t.equal(await call('stock'), '{"left":3}');
  await t.rejects(call('issue_refnd'), /no tool "issue_refnd"; did you mean "issue_refund"/);
  await t.rejects(sandboxOf(t, { mcp: url, timeout_seconds: 0.2 }).call('stall'), /timeout_seconds \(0.2\) ran out/);
  await t.rejects(sandboxOf(t, { mcp: `http://127.0.0.1:${await freePort()}` }).call('stock'), /ECONNREFUSED/);
  const moved = await serve(t, (_, response) => response.writeHead(307, { location: url }).end());
  await t.rejects(sandboxOf(t, { mcp: moved }).call('stock'), /redirect/);
});

t.test('a command is started beside the configuration, and again after it has died', async (t) => {
  const { call } = sandboxOf(t, {
    mcp: { command: process.execPath, args: ['mcp-shop.js'], env: { SHOP_STDIO: '1' } },
  });
  t.equal(await call('issue_refund', { order_id: 'a' }), 'refunded a');
  await t.rejects(call('crash'), /closed/);
  t.equal(await call('issue_refund', { order_id: 'b' }), 'refunded b');
  await t.rejects(
    sandboxOf(t, { mcp: { command: process.execPath, args: ['absent.js'] } }).call('stock'),
    /Cannot find module/,
  );
  await t.rejects(sandboxOf(t, { mcp: { command: './absent' } }).call('stock'), /ENOENT/);
});

t.test('a server that speaks only the revision with no handshake', async (t) => {
  const handler = createMcpHandler(createModernShop, { legacy: 'reject' });
  t.teardown(() => handler.close());
  const url: string = await serve(t, async ({ method, headers }, response, body) => {
    const init = { method, headers: headers as Record<string, string>, body: String(body) || undefined };
    const reply = await handler.fetch(new Request(url, init));
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  });
  const command = { command: process.execPath, args: ['mcp-modern-shop.js'], env: { SHOP_STDIO: '1' } };
  for (const mcp of [url, command]) {
    const { call } = sandboxOf(t, { mcp });
    t.equal(await call('issue_refund', { order_id: 'a' }), 'refunded a');
    t.match(await call('issue_refund', { order_id: 7 }), /order_id/);
    await t.rejects(call('issue_refnd'), /did you mean "issue_refund"/);
  }
});

t.test('an entry that names no one place is refused', async (t) => {
  const url = 'http://127.0.0.1:1';
  const fault = (tool: object) => JSON.stringify(toolsSection.tools.safeParse({ tool }).error?.issues);
  t.match(fault({ mode: 'sandbox', url, mcp: url }), /keep one of the two/);
  t.match(fault({ mode: 'pass', mcp: url }), /for mode sandbox alone/);
  t.match(fault({ mode: 'sandbox', mcp: {} }), /url or command/);
});
