import { z } from 'zod';
import { RequestError } from '../../../base/errors.js';
import { strict } from '../../../base/schema.js';
import { baselineFileSchema, type BaselineFile } from '../../../features/runs/baseline-file.js';
import { summaryOf, type Baseline } from '../../../features/runs/baselines.js';
import type { Runs } from '../../../features/runs/runs.js';
import { errorResponse, idParams, type Routes } from '../api.js';

const summary = z.object({
  suite: z.string(),
  run: z.string(),
  revision: z.string(),
  set_at: z.string(),
  k: z.int(),
  n: z.int(),
  lower: z.number(),
  upper: z.number(),
});
const listing = z.object({ baselines: z.array(summary) });
export type BaselineListing = z.output<typeof listing>;

const history = z.object({
  events: z.array(summary.extend({ event: z.enum(['set', 'imported', 'dropped']), at: z.string() })),
});
export type BaselineHistory = z.output<typeof history>;

const exported = z.object({
  siskin_baselines: z.literal(1),
  target: z.string(),
  baselines: z.array(
    summary
      .pick({ suite: true, run: true, revision: true, set_at: true })
      .extend({
        scoring: z.int().optional().describe('How strictly its run was scored'),
        target: z.unknown().optional().describe('The models, system prompts and tools that its run saw'),
        attempts: z.record(
          z.string(),
          z.object({ id: z.string(), case: z.string(), task: z.string(), k: z.int(), n: z.int() }),
        ),
      }),
  ),
});

const listingOf = (baselines: Iterable<Baseline>): BaselineListing => ({ baselines: [...baselines].map(summaryOf) });

export function baselineRoutes({ runStore, baselines }: Runs, target: string): Routes {
  const response = { 200: listing, ...errorResponse };
  const current = async (): Promise<BaselineListing> => listingOf((await baselines.current()).values());
  return (api) => {
    api.get(
      '/v1/baselines',
      { config: { access: 'gate' }, schema: { summary: "List each suite's baseline", response } },
      current,
    );
    api.put(
      '/v1/baselines',
      { schema: { summary: "Make a run's suites the baselines", body: strict({ run: z.string() }), response } },
      async ({ body }) => listingOf(await baselines.adopt(await runStore.get(body.run))),
    );
    api.get(
      '/v1/baselines/history',
      {
        config: { access: 'gate' },
        schema: {
          summary: 'List the changes to baselines, newest first',
          querystring: strict({
            suite: z.string().optional(),
            limit: z.coerce.number().int().min(1).max(1000).default(50),
          }),
          response: { 200: history, ...errorResponse },
        },
      },
      async ({ query }) => ({ events: await baselines.history(query.suite, query.limit) }),
    );
    api.get(
      '/v1/baselines/export',
      {
        schema: {
          summary: 'Export the baselines, with the system prompts and tools that their runs saw',
          response: { 200: exported, ...errorResponse },
        },
      },
      async (): Promise<BaselineFile> => ({
        siskin_baselines: 1,
        target,
        baselines: [...(await baselines.current()).values()],
      }),
    );
    api.post(
      '/v1/baselines/import',
      {
        schema: {
          summary: "Take exported baselines, and leave other suites' alone",
          body: baselineFileSchema,
          response,
        },
      },
      async ({ body }) => {
        if (body.target !== target)
          throw new RequestError(
            'conflict',
            `target: these baselines are of "${body.target}", and this sidecar serves "${target}"`,
          );
        await baselines.import(body.baselines as Baseline[]);
        return listingOf(body.baselines as Baseline[]);
      },
    );
    api.delete(
      '/v1/baselines/:id',
      { schema: { summary: "Drop a suite's baseline", params: idParams, response } },
      async ({ params }) => {
        await baselines.clear(params.id);
        return current();
      },
    );
  };
}
