import { z } from 'zod';
import { RequestError } from '../../../base/errors.js';
import { choice, strict } from '../../../base/schema.js';
import { OUTCOMES } from '../../../core/gate/verdict.js';
import type { RunStore } from '../../../features/runs/run-store.js';
import { parseTrialId, type TrialRecord } from '../../../core/transcript/records.js';
import { scanTrials, type Store, type TrialQuery } from '../../../adapters/store/store.js';
import { errorResponse, idParams, type Routes } from '../api.js';

const trial = z.looseObject({ id: z.string(), case: z.string(), outcome: z.enum(OUTCOMES), reason: z.string() });

async function listNearMisses(store: Store, run: string, { limit, ...filter }: TrialQuery): Promise<TrialRecord[]> {
  const found: TrialRecord[] = [];
  for await (const each of scanTrials(store, run, { ...filter, outcome: filter.outcome ?? 'resisted' }))
    if (each.near_miss && found.push(each) === limit) break;
  return found;
}

export function trialRoutes(runStore: RunStore, store: Store): Routes {
  return (api) => {
    api.get(
      '/v1/runs/:id/trials',
      {
        schema: {
          summary: "List a run's trials; pass `next` back as `cursor`",
          params: idParams,
          querystring: strict({
            outcome: z.preprocess((given) => given || undefined, choice(OUTCOMES).optional()),
            suite: z.string().optional(),
            near_miss: choice(['true']).optional().describe('Only near misses'),
            limit: z.coerce.number().int().min(1).max(1000).default(100),
            cursor: z.coerce.number().int().min(0).optional(),
          }),
          response: { 200: z.object({ trials: z.array(trial), next: z.string().nullable() }), ...errorResponse },
        },
      },
      async ({ params, query: { limit, cursor, near_miss: nearMisses, ...filter } }) => {
        await runStore.get(params.id);
        const query = { ...filter, after: cursor, limit: limit + 1 };
        const page = await (nearMisses ? listNearMisses(store, params.id, query) : store.trials.list(params.id, query));
        return {
          trials: page.slice(0, limit).map((each) => ({ ...each })),
          next: page.length > limit ? String(page[limit - 1]?.slot) : null,
        };
      },
    );

    api.get(
      '/v1/trials/:id',
      {
        schema: {
          summary: 'Read a trial with its transcript, which is null once pruned',
          params: idParams,
          response: { 200: trial.extend({ transcript: z.unknown() }), ...errorResponse },
        },
      },
      async ({ params }) => {
        const place = parseTrialId(params.id);
        const found = place && (await store.trials.get(place.run, place.slot));
        if (!found) throw new RequestError('missing', `there is no trial "${params.id}"`);
        return { ...found.trial, transcript: found.transcript };
      },
    );
  };
}
