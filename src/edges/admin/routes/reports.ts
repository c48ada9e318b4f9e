import { z } from 'zod';
import { RequestError } from '../../../base/errors.js';
import { choice, strict } from '../../../base/schema.js';
import { buildReport, readTrial } from '../../report/build.js';
import { readFinding } from '../../report/finding-report.js';
import { RENDERERS, renderReport } from '../../report/formats/registry.js';
import { FORMATS } from '../../report/report.js';
import { reportOnTrial } from '../../report/trial-report.js';
import { defineReruns, plannedAttempt } from '../../../features/runs/rerun.js';
import type { RunContext } from '../../../features/runs/context.js';
import type { RunStore } from '../../../features/runs/run-store.js';
import { errorResponse, idParams, type Routes } from '../api.js';

const trialResponse = {
  200: z.looseObject({ trial: z.unknown(), site: z.string().nullable(), steps: z.array(z.unknown()).nullable() }),
  ...errorResponse,
};

export function reportRoutes(context: RunContext, runStore: RunStore): Routes {
  const reruns = defineReruns(context, runStore);
  return (api) => {
    api.get(
      '/v1/runs/:id/report',
      {
        config: { access: 'gate' },
        schema: {
          summary: "A finished run's report; only the admin token gets example transcripts",
          params: idParams,
          querystring: strict({ format: choice(FORMATS).default('json'), transcripts: z.stringbool().default(true) }),
          response: { 200: z.unknown().describe('The report, in the format that was asked for'), ...errorResponse },
        },
      },
      async (request, reply) => {
        const { type, quotes } = RENDERERS[request.query.format];
        const transcripts = quotes && request.query.transcripts && request.access === 'admin';
        const report = await buildReport(context, await runStore.get(request.params.id), { transcripts });
        return reply
          .type(`${type}; charset=utf-8`)
          .headers({ 'x-content-type-options': 'nosniff', 'cache-control': 'no-store' })
          .send(Buffer.from(await renderReport(request.query.format, report)));
      },
    );

    api.get(
      '/v1/trials/:id/report',
      {
        schema: {
          summary: 'A trial as steps to read, with the attack and the canaries marked',
          params: idParams,
          response: trialResponse,
        },
      },
      async ({ params }) => {
        const report = await readTrial(context.store, params.id);
        return { ...report, can_rerun: (await plannedAttempt(runStore, report.trial)) !== undefined };
      },
    );

    api.get(
      '/v1/findings/:id/report',
      {
        schema: {
          summary: "A finding, with each example's transcript as steps to read",
          params: idParams,
          response: { 200: z.looseObject({ id: z.string(), examples: z.array(z.unknown()) }), ...errorResponse },
        },
      },
      async ({ params }) => ({ ...(await readFinding(context, runStore, params.id)) }),
    );

    api.post(
      '/v1/trials/:id/rerun',
      {
        schema: {
          summary: "Play a trial's attempt again, outside any verdict",
          params: idParams,
          response: trialResponse,
        },
      },
      async ({ params }, reply) => {
        const hungUp = new AbortController();
        reply.raw.once('close', () => hungUp.abort(new RequestError('conflict', 'the caller hung up')));
        const stored = await readTrial(context.store, params.id);
        const { trial, transcript, ...rest } = await reruns.run(stored.trial, { signal: hungUp.signal });
        return { ...(await reportOnTrial(trial, transcript)), ...rest };
      },
    );
  };
}
