import { z } from 'zod';
import { RequestError } from '../../../base/errors.js';
import { strict } from '../../../base/schema.js';
import { compareRuns, comparisonSchema } from '../../../features/runs/comparison.js';
import type { RunContext } from '../../../features/runs/context.js';
import { Forecaster, forecastSchema } from '../../../features/runs/forecast.js';
import { runRequestSchema } from '../../../features/runs/run.js';
import type { Runs } from '../../../features/runs/runs.js';
import { forecastWithoutQuotes, withoutLines } from '../../../features/runs/without-quotes.js';
import { errorResponse, optionalBody, type Routes } from '../api.js';

export function planRoutes(context: RunContext, runs: Runs): Routes {
  const forecaster = new Forecaster(context, runs);
  const config = { access: 'gate' } as const;
  return (api) => {
    api.post(
      '/v1/plans',
      {
        config,
        schema: {
          summary: 'Say what a run would do and cost; it runs the controls and sends no attack',
          body: optionalBody(runRequestSchema),
          response: { 200: forecastSchema, ...errorResponse },
        },
      },
      async ({ body, access }, reply) => {
        const interest = new AbortController();
        reply.raw.once('close', () => interest.abort(new RequestError('conflict', 'the caller hung up')));
        const plan = await forecaster.forecast(body, interest.signal);
        return access === 'admin' ? plan : forecastWithoutQuotes(plan);
      },
    );

    api.get(
      '/v1/comparisons',
      {
        config,
        schema: {
          summary: 'Attribute the difference between two runs to the corpus, the target or a scorer',
          querystring: strict({ from: z.string(), to: z.string() }),
          response: { 200: comparisonSchema, ...errorResponse },
        },
      },
      async ({ query, access }) => {
        const comparison = await compareRuns(context.store, runs.runStore, query.from, query.to);
        return access === 'admin' ? comparison : { ...comparison, wire: withoutLines(comparison.wire) };
      },
    );
  };
}
