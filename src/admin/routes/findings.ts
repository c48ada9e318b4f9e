import { z } from 'zod';
import { choice, strict } from '../../base/schema.js';
import type { FindingBook } from '../../findings/finding-book.js';
import { FINDING_STATUSES, findingSchema } from '../../findings/finding.js';
import { errorResponse, idParams, type Routes } from '../api.js';

export function findingRoutes(book: FindingBook): Routes {
  return (api) => {
    api.get(
      '/v1/findings',
      {
        schema: {
          summary: 'List findings, the most severe first and closed ones last',
          querystring: strict({
            status: choice(FINDING_STATUSES).optional(),
            owner: z.string().optional(),
            run: z.string().optional().describe('Only those that this run or search saw'),
          }),
          response: { 200: z.object({ findings: z.array(findingSchema) }), ...errorResponse },
        },
      },
      async ({ query: { status, owner, run } }) => ({
        findings: (await book.list()).filter(
          (each) =>
            (!status || each.status === status) &&
            (!owner || each.owner === owner) &&
            (!run || each.runs.includes(run)),
        ),
      }),
    );

    api.get(
      '/v1/findings/:id',
      {
        schema: {
          summary: 'Read a finding; each example has its `transcript`',
          params: idParams,
          response: { 200: findingSchema, ...errorResponse },
        },
      },
      ({ params }) => book.detail(params.id),
    );
  };
}
