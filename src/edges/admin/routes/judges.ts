import { z } from 'zod';
import { nonBlank, strict } from '../../../base/schema.js';
import type { JudgeStanding } from '../../../features/judges/judged.js';
import type { Rescorer } from '../../../features/judges/rescorer.js';
import { runSchema } from '../../../features/runs/run.js';
import { errorResponse, idParams, optionalBody, type Routes } from '../api.js';

const rate = z.object({ k: z.int(), n: z.int(), lower: z.number(), upper: z.number() }).nullable();
const standing = z.object({
  name: z.string(),
  model: z.string(),
  fingerprint: z.string(),
  state: z.enum(['accepted', 'refused', 'unmeasured', 'changed', 'missing']),
  reason: z.string(),
  calibrated_at: z.string().nullable(),
  false_negative: rate,
  false_positive: rate,
});

export function judgeRoutes(standings: () => Promise<JudgeStanding[]>, rescorer: Rescorer): Routes {
  return (api) => {
    api.get(
      '/v1/judges',
      {
        config: { access: 'gate' },
        schema: {
          summary: "List each judge's calibration",
          response: { 200: z.object({ judges: z.array(standing) }), ...errorResponse },
        },
      },
      async () => ({ judges: await standings() }),
    );
    // For the admin token alone: a check of one's own choice can read transcripts.
    api.post(
      '/v1/runs/:id/rescore',
      {
        schema: {
          summary: "Score a run's stored transcripts again, as a new run, without calling the application",
          params: idParams,
          body: optionalBody(strict({ check: nonBlank.optional().describe("A check in place of each case's own") })),
          response: { 202: runSchema, ...errorResponse },
        },
      },
      async ({ params, body }, reply) => {
        const run = await rescorer.start(params.id, body.check);
        return reply.code(202).header('location', `/v1/runs/${run.id}`).send(run);
      },
    );
  };
}
