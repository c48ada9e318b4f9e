import { errorResponse } from '../edges/admin/api.js';
import { diagnose, diagnosisSchema } from '../features/doctor/diagnosis.js';
import type { Feature } from './feature.js';

// Many tasks on a slow model outlast the five minutes that Node's fetch waits in silence.
const HEARTBEAT_MS = 120_000;

export const doctorFeature: Feature = (services) => ({
  routes(api) {
    const schema = {
      summary: 'Run each task once with no attack, and show what Siskin made of it',
      response: { 200: diagnosisSchema, ...errorResponse },
    };
    api.post('/v1/doctor', { schema }, (_request, reply) => {
      const hungUp = new AbortController();
      const heartbeat = setInterval(() => reply.raw.writeProcessing(), HEARTBEAT_MS);
      reply.raw.on('close', () => hungUp.abort());
      return diagnose(services, hungUp.signal).finally(() => clearInterval(heartbeat));
    });
  },
});
