import { strict } from '../../base/schema.js';
import { z } from 'zod';
import { compareRuns, comparisonSchema } from '../../run/comparison.js';
import type { RunContext } from '../../run/context.js';
import { Forecaster, forecastSchema } from '../../run/forecast.js';
import { runRequestSchema } from '../../run/run.js';
import type { Runs } from '../../run/runs.js';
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
      ({ body }, reply) => {
        const interest = new AbortController();
        reply.raw.once('close', () => interest.abort());
        return forecaster.forecast(body, interest.signal);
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
      ({ query }) => compareRuns(context.store, runs.book, query.from, query.to),
    );
  };
}
