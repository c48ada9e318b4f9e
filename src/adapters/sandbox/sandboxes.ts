import type { Dispatcher } from 'undici';
import { digest } from '../../base/hash.js';
import { credentialsOf, redact } from '../../base/redact.js';
import { clip, messageOf } from '../../base/values.js';
import type { McpConfig, ToolConfig } from '../config/sections/tools.js';
import { LinkedAbort } from '../upstream/linked-abort.js';
import type { ToolCall } from '../../core/wire/types.js';
import { postCall } from './http.js';
import type { McpSandbox } from './mcp.js';

/** Runs withheld calls somewhere harmless. */
export class Sandboxes {
  readonly #servers = new Map<string, McpSandbox>();

  /** `directory` is where an MCP server's command starts. */
  constructor(
    private readonly agent: Dispatcher,
    private readonly directory: string,
  ) {}

  /** The result to show the model. Rejects if the sandbox itself is broken. */
  async call(tool: ToolConfig, call: ToolCall, signal: AbortSignal): Promise<string> {
    const { mcp, headers, url, timeout_seconds: seconds } = tool;
    const secrets = credentialsOf({ ...mcp?.env, ...headers }, mcp?.url ?? url);
    const deadline = new LinkedAbort([signal], seconds);
    const calling = mcp
      ? this.#serverFor(mcp, tool).then((server) => server.call(mcp.tool ?? call.name, call, deadline.signal))
      : postCall(this.agent, tool, call, deadline.signal);
    const result = await calling.finally(deadline.release).catch((error: unknown) => {
      if (deadline.timedOut) throw new Error(`its timeout_seconds (${seconds}) ran out`);
      throw new Error(clip(redact(messageOf(error), secrets), 400));
    });
    return redact(result, secrets);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#servers.values()].map((server) => server.close()));
  }

  /** The SDK is loaded late, because most sidecars never need it. */
  async #serverFor({ tool: _renamed, ...mcp }: McpConfig, tool: ToolConfig): Promise<McpSandbox> {
    const { McpSandbox } = await import('./mcp.js');
    const key = digest(mcp, tool.headers, tool.timeout_seconds);
    const server = this.#servers.get(key) ?? new McpSandbox(mcp, tool, this.agent, this.directory);
    this.#servers.set(key, server);
    return server;
  }
}
