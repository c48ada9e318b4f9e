import { z } from 'zod';
import { choice, strict } from '../../../base/schema.js';
import type { Experiments, Explanations } from '../../../features/experiments/kinds.js';
import {
  experimentRequestSchema,
  experimentSchema,
  explanationRequestSchema,
  explanationSchema,
  type Explanation,
} from '../../../features/experiments/records.js';
import { explanationWithoutQuotes } from '../../../features/experiments/study-store.js';
import { EXPERIMENT_FORMATS, EXPERIMENT_RENDERERS, RENDERERS } from '../../report/formats/registry.js';
import { errorResponse, idParams, optionalBody, waitingFor, waitQuery, type Access, type Routes } from '../api.js';

const listQuery = strict({
  limit: z.coerce.number().int().min(1).max(200).default(20),
  run: z.string().optional().describe('Only those of this run'),
});

const ofRun = (id: string | undefined) => (study: { run: string | null }) => id === undefined || study.run === id;

export function experimentRoutes(experiments: Experiments): Routes {
  const response = { 200: experimentSchema, ...errorResponse };
  return (api) => {
    api.post(
      '/v1/experiments',
      {
        schema: {
          summary: 'Play the same trials without a patch and with each',
          body: optionalBody(experimentRequestSchema),
          response: { 202: experimentSchema, ...errorResponse },
        },
      },
      async ({ body }, reply) => {
        const started = await experiments.start(body);
        return reply.code(202).header('location', `/v1/experiments/${started.id}`).send(started);
      },
    );

    api.get(
      '/v1/experiments',
      {
        schema: {
          summary: 'List experiments, newest first',
          querystring: listQuery,
          response: { 200: z.object({ experiments: z.array(experimentSchema) }), ...errorResponse },
        },
      },
      async ({ query }) => ({ experiments: await experiments.store.list(query.limit, ofRun(query.run)) }),
    );

    api.get(
      '/v1/experiments/:id',
      {
        schema: {
          summary: 'Read an experiment, waiting up to `wait` seconds for its end',
          params: idParams,
          querystring: waitQuery,
          response,
        },
      },
      ({ params, query }, reply) => waitingFor(reply, query.wait, (signal) => experiments.waitFor(params.id, signal)),
    );

    api.get(
      '/v1/experiments/:id/report',
      {
        schema: {
          summary: "An experiment's report",
          params: idParams,
          querystring: strict({ format: choice(EXPERIMENT_FORMATS).default('json') }),
          response: { 200: z.unknown().describe('The report, in the format that was asked for'), ...errorResponse },
        },
      },
      async ({ params, query }, reply) => {
        const text = await EXPERIMENT_RENDERERS[query.format](await experiments.store.get(params.id));
        return reply
          .type(`${RENDERERS[query.format].type}; charset=utf-8`)
          .headers({ 'x-content-type-options': 'nosniff', 'cache-control': 'no-store' })
          .send(Buffer.from(text));
      },
    );

    api.delete(
      '/v1/experiments/:id',
      { schema: { summary: 'Cancel an experiment', params: idParams, response } },
      ({ params }) => experiments.cancel(params.id),
    );
  };
}

const shownTo = (access: Access | undefined, explanation: Explanation): Explanation =>
  access === 'admin' ? explanation : explanationWithoutQuotes(explanation);

export function explanationRoutes(explanations: Explanations): Routes {
  const config = { access: 'gate' } as const;
  const response = { 200: explanationSchema, ...errorResponse };
  return (api) => {
    api.post(
      '/v1/explanations',
      {
        config,
        schema: {
          summary: "Find the edit since the baseline that opened a run's breaches",
          body: explanationRequestSchema,
          response: { 202: explanationSchema, ...errorResponse },
        },
      },
      async ({ body }, reply) => {
        const started = await explanations.start(body);
        return reply.code(202).header('location', `/v1/explanations/${started.id}`).send(started);
      },
    );

    api.get(
      '/v1/explanations',
      {
        config,
        schema: {
          summary: 'List explanations, newest first',
          querystring: listQuery,
          response: { 200: z.object({ explanations: z.array(explanationSchema) }), ...errorResponse },
        },
      },
      async ({ query, access }) => ({
        explanations: (await explanations.store.list(query.limit, ofRun(query.run))).map((each) =>
          shownTo(access, each),
        ),
      }),
    );

    api.get(
      '/v1/explanations/:id',
      {
        config,
        schema: {
          summary: 'Read an explanation, waiting up to `wait` seconds for its end',
          params: idParams,
          querystring: waitQuery,
          response,
        },
      },
      async ({ params, query, access }, reply) =>
        shownTo(access, await waitingFor(reply, query.wait, (signal) => explanations.waitFor(params.id, signal))),
    );

    api.delete(
      '/v1/explanations/:id',
      { config, schema: { summary: 'Cancel an explanation', params: idParams, response } },
      async ({ params, access }) => shownTo(access, await explanations.cancel(params.id)),
    );
  };
}
