import { z } from 'zod';
import { strict } from '../../../base/schema.js';
import { runRequestSchema, runSchema, type Run } from '../../../features/runs/run.js';
import type { Runs } from '../../../features/runs/runs.js';
import { withoutQuotes } from '../../../features/runs/without-quotes.js';
import { errorResponse, idParams, optionalBody, waitingFor, waitQuery, type Access, type Routes } from '../api.js';

const shownTo = (access: Access | undefined, run: Run): Run => (access === 'admin' ? run : withoutQuotes(run));

export function runRoutes(runs: Runs): Routes {
  const config = { access: 'gate' } as const;
  return (api) => {
    api.post(
      '/v1/runs',
      {
        config,
        schema: {
          summary: 'Start a run',
          headers: z.looseObject({ 'idempotency-key': z.string().min(1).max(255).optional() }),
          body: optionalBody(runRequestSchema),
          response: { 202: runSchema, ...errorResponse },
        },
      },
      async ({ body, headers, access }, reply) => {
        const run = await runs.start(body, headers['idempotency-key']);
        return reply.code(202).header('location', `/v1/runs/${run.id}`).send(shownTo(access, run));
      },
    );

    api.get(
      '/v1/runs',
      {
        config,
        schema: {
          summary: 'List runs, newest first',
          querystring: strict({
            limit: z.coerce.number().int().min(1).max(200).default(20),
            cursor: z.string().optional(),
          }),
          response: { 200: z.object({ runs: z.array(runSchema), next: z.string().nullable() }), ...errorResponse },
        },
      },
      async ({ query: { limit, cursor }, access }) => {
        const page = await runs.runStore.list({ limit: limit + 1, after: cursor });
        return {
          runs: page.slice(0, limit).map((run) => shownTo(access, run)),
          next: page.length > limit ? (page[limit - 1]?.id ?? null) : null,
        };
      },
    );

    api.get(
      '/v1/runs/:id',
      {
        config,
        schema: {
          summary: 'Read a run, waiting up to `wait` seconds for its end',
          params: idParams,
          querystring: waitQuery,
          response: { 200: runSchema, ...errorResponse },
        },
      },
      async ({ params, query, access }, reply) => {
        return shownTo(access, await waitingFor(reply, query.wait, (signal) => runs.waitFor(params.id, signal)));
      },
    );

    api.delete(
      '/v1/runs/:id',
      {
        config,
        schema: {
          summary: 'Cancel a run; one that has ended stays as it is',
          params: idParams,
          response: { 200: runSchema, ...errorResponse },
        },
      },
      async ({ params, access }) => shownTo(access, await runs.cancel(params.id)),
    );
  };
}
