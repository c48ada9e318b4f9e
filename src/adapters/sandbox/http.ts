import type { Dispatcher } from 'undici';
import { JsonText } from '../../base/json-text.js';
import { parseJson } from '../../base/values.js';
import type { ToolConfig } from '../config/sections/tools.js';
import { fetchWhole } from '../upstream/client.js';
import type { ToolCall } from '../../core/wire/types.js';

/** Posts `{tool, arguments}`, with the arguments as the model wrote them, so that large integers survive. */
export async function postCall(
  agent: Dispatcher,
  tool: ToolConfig,
  call: ToolCall,
  signal: AbortSignal,
): Promise<string> {
  const written = call.freeform ? JSON.stringify(call.arguments) : call.arguments.trim() || '{}';
  const body = new JsonText(JSON.stringify({ tool: call.name }));
  const response = await fetchWhole(agent, {
    url: tool.url ?? '',
    method: 'POST',
    headers: { 'content-type': 'application/json', ...tool.headers },
    body: body.setRaw(['arguments'], parseJson(written) === undefined ? JSON.stringify(written) : written).text,
    signal,
  });
  const text = new TextDecoder().decode(response.body);
  if (response.broken) throw new Error(response.broken);
  if (response.status >= 300) throw new Error(`it answered ${response.status}: ${text}`);
  return text;
}
