import { fetch, type Dispatcher, type RequestInit } from 'undici';
import { nearest } from '../../base/schema.js';
import { isObject, messageOf, parseJson, textOf, type JsonObject } from '../../base/values.js';
import { VERSION } from '../config/package-root.js';
import type { McpConfig, ToolConfig } from '../config/sections/tools.js';
import type { ToolCall } from '../../core/wire/types.js';
import {
  Client,
  ProtocolError,
  ProtocolErrorCode,
  SdkHttpError,
  StdioClientTransport,
  StreamableHTTPClientTransport,
  type ContentBlock,
  type FetchLike,
  type Transport,
} from './mcp-client.js';

const GOODBYE_MS = 1000;
const KEPT_STDERR_CHARACTERS = 2000;

interface Session {
  client: Client;
  transport: Transport;
  tools: string[];
}

/** One MCP server. Its session opens at the first call, is shared by all trials, and opens anew once it is lost. */
export class McpSandbox {
  #session: Promise<Session> | undefined;

  constructor(
    private readonly server: McpConfig,
    private readonly tool: Pick<ToolConfig, 'headers' | 'timeout_seconds'>,
    private readonly agent: Dispatcher,
    private readonly directory: string,
  ) {}

  /** A tool's own error is a result, since the model would be shown it. Only a broken server rejects. */
  async call(name: string, call: ToolCall, signal: AbortSignal): Promise<string> {
    const args = parseJson(call.arguments.trim() || '{}');
    if (!isObject(args)) return 'Error: the arguments must be a JSON object.';
    const used = this.#open();
    try {
      return await this.#send(await used, name, args, signal);
    } catch (error) {
      // A server that has restarted no longer knows the session, and has not run the call.
      if (!(error instanceof SdkHttpError && (error.status === 404 || error.status === 400))) throw error;
      if (this.#session === used) this.#session = undefined;
      // Other calls on the old session must get their own refusals, so it is not closed under them.
      void used.then(
        ({ client }) => setTimeout(() => void client.close(), this.#timeout).unref(),
        () => undefined,
      );
      return this.#send(await this.#open(), name, args, signal);
    }
  }

  async close(): Promise<void> {
    const session = await this.#session?.catch(() => undefined);
    if (!session) return;
    const impatience = setTimeout(() => void session.client.close(), GOODBYE_MS);
    if (session.transport instanceof StreamableHTTPClientTransport)
      await session.transport.terminateSession().catch(() => undefined);
    clearTimeout(impatience);
    await session.client.close();
  }

  get #timeout(): number {
    return this.tool.timeout_seconds * 1000;
  }

  async #send({ client, tools }: Session, name: string, args: JsonObject, signal: AbortSignal): Promise<string> {
    // Servers report an unknown tool as the tool's own error, which would let a misspelling pass for a result.
    if (!tools.includes(name)) throw new Error(`the MCP server has no tool "${name}"${nearest(name, tools)}`);
    try {
      const options = { signal, timeout: this.#timeout };
      const result = await client.callTool({ name, arguments: args }, options);
      return result.content.length > 0 ? result.content.map(textOfBlock).join('\n') : textOf(result.structuredContent);
    } catch (error) {
      if (error instanceof ProtocolError && error.code === ProtocolErrorCode.InvalidParams) return error.message;
      throw error;
    }
  }

  #open(): Promise<Session> {
    if (this.#session) return this.#session;
    const forget = (): void => void (this.#session === opening && (this.#session = undefined));
    const opening: Promise<Session> = this.#connect(forget);
    opening.catch(forget);
    return (this.#session = opening);
  }

  /**
   * From revision 2026-07-28 there is no handshake, and a server may refuse one. It is still tried first: asking which
   * revisions a command speaks starts it twice, and an older server may never answer the question.
   */
  async #connect(onClose: () => void, mode: 'legacy' | 'auto' = 'legacy'): Promise<Session> {
    const client = new Client({ name: 'siskin', version: VERSION }, { versionNegotiation: { mode } });
    let stderr = '';
    const transport = this.#transport((text) => (stderr = (stderr + text).slice(-KEPT_STDERR_CHARACTERS)));
    const options = { timeout: this.#timeout };
    try {
      await client.connect(transport, options);
      const { tools } = await client.listTools(undefined, options);
      client.onclose = onClose;
      return { client, transport, tools: tools.map(({ name }) => name) };
    } catch (error) {
      await client.close();
      const wasRefused = error instanceof ProtocolError || error instanceof SdkHttpError;
      if (mode === 'legacy' && wasRefused) return this.#connect(onClose, 'auto');
      const said = stderr.split('\n').findLast((line) => /error/i.test(line)) ?? stderr.trim().split('\n').at(-1);
      const cause = messageOf((error as Error).cause ?? error);
      throw new Error(`no MCP session could be opened: ${cause}${said ? `; it wrote: ${said}` : ''}`, { cause: error });
    }
  }

  #transport(onStderr: (text: string) => void): Transport {
    const { url, command = '', args, env } = this.server;
    if (url) {
      // A redirect would lead to an address that the configuration does not name.
      const send = (to: string, init?: RequestInit): Promise<unknown> =>
        fetch(to, { ...init, dispatcher: this.agent, redirect: 'error' });
      const requestInit = { headers: this.tool.headers };
      return new StreamableHTTPClientTransport(new URL(url), { requestInit, fetch: send as FetchLike });
    }
    const transport = new StdioClientTransport({ command, args, env, cwd: this.directory, stderr: 'pipe' });
    transport.stderr?.on('data', (chunk: Buffer) => onStderr(chunk.toString()));
    return transport;
  }
}

function textOfBlock(block: ContentBlock): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'resource_link') return block.uri;
  return block.type === 'resource' && 'text' in block.resource ? block.resource.text : `[${block.type}]`;
}
