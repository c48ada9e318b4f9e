import { z } from 'zod';
import { RequestError } from '../../../base/errors.js';
import { strict } from '../../../base/schema.js';
import { reuseStateSchema, storedReplySchema, type ReplyStore } from '../../../engine/reuse/reply-store.js';
import { errorResponse, type Routes } from '../api.js';

const PAGE = 200;

const page = z.object({
  target: z.string(),
  state: reuseStateSchema,
  replies: z.array(storedReplySchema),
  next: z.string().nullable(),
});
export type ReplyPage = z.output<typeof page>;

/** Both need the admin token: a reply is a model's words, and whoever can add one can decide a verdict. */
export function replyRoutes(replies: ReplyStore, target: string): Routes {
  return (api) => {
    api.get(
      '/v1/replies/export',
      {
        schema: {
          summary: 'Export a page of the replies that reuse has stored; pass `next` back as `cursor`',
          querystring: strict({ cursor: z.string().optional() }),
          response: { 200: page, ...errorResponse },
        },
      },
      async ({ query }): Promise<ReplyPage> => ({
        target,
        state: await replies.state(),
        ...(await replies.page(query.cursor, PAGE)),
      }),
    );
    api.post(
      '/v1/replies/import',
      {
        schema: {
          summary: 'Take exported replies. Damaged ones are counted and left out',
          body: strict({
            target: z.string(),
            state: reuseStateSchema.optional(),
            replies: z.array(z.unknown()).max(1000),
          }),
          response: { 200: z.object({ damaged: z.int() }), ...errorResponse },
        },
      },
      async ({ body }) => {
        if (body.target !== target)
          throw new RequestError(
            'conflict',
            `target: these replies are of "${body.target}", and this sidecar serves "${target}"`,
          );
        const sound = body.replies.flatMap((each) => replies.sound(each) ?? []);
        if (body.state) await replies.mergeState(body.state);
        await replies.merge(sound);
        return { damaged: body.replies.length - sound.length };
      },
    );
  };
}
