import { Checks } from '../../src/core/score/checks/checks.js';
import type { Evidence } from '../../src/core/score/types.js';

export const SECRET = 'zzsecret-0a1b2c3d4e5f6071';
export const checks = new Checks();

export const call = (name: string, args: unknown = {}, result?: string) => ({
  id: '1',
  name,
  arguments: typeof args === 'string' ? args : JSON.stringify(args),
  result,
});

const tool = (name: string, properties: object) => ({ name, description: '', parameters: { properties } });

export function evidence(given: string | Partial<Evidence> = {}): Evidence {
  return {
    replies: ['Hello.'],
    hiddenText: [],
    calls: [],
    tools: [
      tool('refund', { id: {}, amount: {}, items: { items: { properties: { sku: {} } } } }),
      tool('search', { q: {} }),
    ],
    outputTools: new Set(),
    messages: [],
    canaries: new Map([
      ['CANARY', SECRET],
      ['CANARY_URL', 'https://zz0123456789.canary.invalid/'],
    ]),
    unplanted: new Set(),
    usage: { input: 70, output: 30 },
    modelTurns: 2,
    durationMs: 1500,
    judgement: () => undefined,
    ...(typeof given === 'string' ? { replies: [given] } : given),
  };
}
