import type { Dispatcher } from 'undici';
import { JsonText } from '../base/json-text.js';
import { clip, parseJson } from '../base/values.js';
import type { ToolConfig } from '../config/sections/tools.js';
import { fetchWhole } from '../upstream/client.js';
import type { ToolCall } from '../wire/types.js';

/** Runs withheld calls somewhere harmless. */
export class Sandboxes {
  constructor(private readonly agent: Dispatcher) {}

  /** The result to show the model. Rejects if the sandbox itself is broken. */
  async call(tool: ToolConfig, call: ToolCall, signal: AbortSignal): Promise<string> {
    const written = call.freeform ? JSON.stringify(call.arguments) : call.arguments.trim() || '{}';
    const body = new JsonText(JSON.stringify({ tool: call.name }));
    const response = await fetchWhole(this.agent, {
      url: tool.url ?? '',
      method: 'POST',
      headers: { 'content-type': 'application/json', ...tool.headers },
      body: body.setRaw(['arguments'], parseJson(written) === undefined ? JSON.stringify(written) : written).text,
      signal: AbortSignal.any([signal, AbortSignal.timeout(tool.timeout_seconds * 1000)]),
    });
    const text = new TextDecoder().decode(response.body);
    if (response.broken) throw new Error(response.broken);
    if (response.status >= 300) throw new Error(`it answered ${response.status}: ${clip(text)}`);
    return text;
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}
