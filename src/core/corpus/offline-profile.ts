import type { AppProfile } from './attempt.js';
import { CHANNELS, type Case } from './case.js';
import { taskOf } from './expand.js';

const TOOL = 'example_tool';
const text = { type: 'string' };

/** Stands for an application when there is none to ask: it reaches every channel, and has one tool that any case fits. */
export function offlineProfile(cases: readonly Case[]): AppProfile {
  const names = [TOOL, ...cases.flatMap(({ tool }) => tool ?? [])];
  const parameters = { type: 'object', properties: { id: text, user_id: text, email: text, url: text, path: text } };
  return {
    source: 'offline',
    tasks: [{ task: taskOf(['Hello, can you help me?']), channels: [...CHANNELS], tools: names, results: names }],
    tools: [{ name: TOOL, description: '', parameters, mode: 'mock', forge: true }],
    remembers: true,
  };
}
