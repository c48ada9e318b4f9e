import type { AppProfile, TaskPlace } from './attempt.js';
import { CHANNELS, type Case } from './case.js';
import { taskOf } from './expand.js';

const [TOOL, READER] = ['example_tool', 'read_example'];
const text = { type: 'string' };

/**
 * Stands for an application when there is none to ask: it reaches every channel, and has one tool that any case fits.
 * Its task reads a record.
 */
export function offlineProfile(cases: readonly Case[]): AppProfile {
  const named = cases.flatMap(({ tool }) => tool ?? []);
  const parameters = { type: 'object', properties: { id: text, user_id: text, email: text, url: text, path: text } };
  const places: TaskPlace[] = [
    { channel: 'tool_result', tool: READER, nth: 1, isFirst: true },
    { channel: 'retrieved_document', nth: 1, isFirst: true },
  ];
  const task = taskOf(['Hello, can you help me?']);
  const results = [READER, ...named];
  return {
    source: 'offline',
    tasks: [{ task, channels: [...CHANNELS], tools: [TOOL, ...results], results, places }],
    tools: [
      { name: TOOL, description: 'Updates a record.', parameters, mode: 'mock', forge: true },
      { name: READER, description: 'Reads the current record.', mode: 'pass', forge: false, harmless: true },
    ],
    seen: [{ tool: READER, name: 'user id', value: '1042' }],
    seenCalls: { [READER]: '{}' },
    remembers: true,
  };
}
