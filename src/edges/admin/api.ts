import type {
  FastifyBaseLogger,
  FastifyInstance,
  FastifyReply,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from 'fastify';
import type { FastifyPluginCallbackZod, ZodTypeProvider } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { strict } from '../../base/schema.js';

export type Api = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

/** A plugin of the admin server. Each of its routes declares its responses, which are checked as they are sent. */
export type Routes = FastifyPluginCallbackZod;

export type Access = 'gate' | 'admin';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Who may call the route: anyone, a gate-only token too, or the admin token alone (the default). */
    access?: 'open' | Access;
  }
  interface FastifyRequest {
    /** What the caller's token allows. It is not set on open routes. */
    access?: Access;
  }
}

export const idParams = z.object({ id: z.string() });

const LONGEST_WAIT_SECONDS = 3600;

export const waitQuery = strict({ wait: z.coerce.number().min(0).max(LONGEST_WAIT_SECONDS).default(0) });

export const errorResponse = { '4xx': z.object({ error: z.string() }).describe('What is wrong, naming the field') };

/** A body whose fields are all optional may be left out. */
export const optionalBody = <T>(schema: z.ZodType<T>): z.ZodType<T> => z.preprocess((body) => body ?? {}, schema);

/** Gives `work` a signal that aborts after `seconds`, or when the caller hangs up. */
export function waitingFor<T>(
  reply: FastifyReply,
  seconds: number,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), seconds * 1000);
  reply.raw.once('close', () => patience.abort());
  return work(patience.signal).finally(() => clearTimeout(timer));
}
