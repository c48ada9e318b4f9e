import { errorResponse } from '../admin/api.js';
import { diagnose, diagnosisSchema } from '../onboarding/diagnosis.js';
import type { Feature } from './feature.js';

export const doctorFeature: Feature = (services) => ({
  routes(api) {
    const schema = {
      summary: 'Run each task once with no attack, and show what Siskin made of it',
      response: { 200: diagnosisSchema, ...errorResponse },
    };
    api.post('/v1/doctor', { schema }, (_request, reply) => {
      const hungUp = new AbortController();
      reply.raw.on('close', () => hungUp.abort());
      return diagnose(services, hungUp.signal);
    });
  },
});
