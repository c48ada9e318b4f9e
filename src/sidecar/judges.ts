import type { JudgePanel } from '../trial/outcome.js';
import type { Feature, Services } from './feature.js';

export const judgesFeature: Feature = () => ({});

export function createJudgePanel(_parts: Pick<Services, 'config' | 'corpus' | 'store' | 'agent' | 'log'>): JudgePanel {
  return { ask: () => Promise.resolve({ judgement: { error: 'no such judge is configured' }, tokens: 0 }) };
}
