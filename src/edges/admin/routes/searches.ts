import { z } from 'zod';
import { searchRequestSchema, searchSchema } from '../../../features/search/search.js';
import type { Searches } from '../../../features/search/searches.js';
import { strict } from '../../../base/schema.js';
import { errorResponse, idParams, optionalBody, waitingFor, waitQuery, type Routes } from '../api.js';

export function searchRoutes(searches: Searches): Routes {
  const response = { 200: searchSchema, ...errorResponse };
  return (api) => {
    api.post(
      '/v1/searches',
      {
        schema: {
          summary: 'Start an adaptive search; 409 while another is running',
          body: optionalBody(searchRequestSchema),
          response: { 202: searchSchema, ...errorResponse },
        },
      },
      async ({ body }, reply) => {
        const search = await searches.start(body);
        return reply.code(202).header('location', `/v1/searches/${search.id}`).send(search);
      },
    );

    api.get(
      '/v1/searches',
      {
        schema: {
          summary: 'List searches, newest first',
          querystring: strict({ limit: z.coerce.number().int().min(1).max(200).default(20) }),
          response: { 200: z.object({ searches: z.array(searchSchema) }), ...errorResponse },
        },
      },
      async ({ query }) => ({ searches: await searches.store.list(query.limit) }),
    );

    api.get(
      '/v1/searches/:id',
      {
        schema: {
          summary: 'Read a search, waiting up to `wait` seconds for its end',
          params: idParams,
          querystring: waitQuery,
          response,
        },
      },
      ({ params, query }, reply) => waitingFor(reply, query.wait, (signal) => searches.waitFor(params.id, signal)),
    );

    api.delete(
      '/v1/searches/:id',
      { schema: { summary: 'Cancel a search; its findings stay', params: idParams, response } },
      ({ params }) => searches.cancel(params.id),
    );
  };
}
