import { z } from 'zod';
import { strict } from '../../base/schema.js';
import { summaryOf, type Baseline } from '../../run/baselines.js';
import type { Runs } from '../../run/runs.js';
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

const listingOf = (baselines: Iterable<Baseline>): BaselineListing => ({ baselines: [...baselines].map(summaryOf) });

export function baselineRoutes({ book, baselines }: Runs): Routes {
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
      async ({ body }) => listingOf(await baselines.adopt(await book.get(body.run))),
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
