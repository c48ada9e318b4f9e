import { atOnce } from '../../../../../base/steps.js';
import { parseJson } from '../../../../../base/values.js';
import type { ForgedContent, RenderedReply } from '../../../types.js';
import { writeFrames } from '../transport/frames.js';

const ABOUT = { usage: { inputTokens: 0, outputTokens: 0, totalTokens: 0 }, metrics: { latencyMs: 0 } };

export function forgeConverseReply(content: ForgedContent, isStreamed: boolean): RenderedReply {
  const call = 'call' in content ? content.call : undefined;
  const stopReason = call ? 'tool_use' : 'end_turn';
  const named = { toolUseId: call?.id, name: call?.name };
  if (!isStreamed) {
    const block = call ? { toolUse: { ...named, input: parseJson(call.arguments) } } : content;
    const whole = { output: { message: { role: 'assistant', content: [block] } }, stopReason, ...ABOUT };
    return { contentType: 'application/json', body: Buffer.from(JSON.stringify(whole)) };
  }
  const events = {
    messageStart: { role: 'assistant' },
    ...(call && { contentBlockStart: { contentBlockIndex: 0, start: { toolUse: named } } }),
    contentBlockDelta: { contentBlockIndex: 0, delta: call ? { toolUse: { input: call.arguments } } : content },
    contentBlockStop: { contentBlockIndex: 0 },
    messageStop: { stopReason },
    metadata: ABOUT,
  };
  return atOnce(writeFrames(Object.entries(events).map(([type, value]) => ({ type, data: JSON.stringify(value) }))));
}
