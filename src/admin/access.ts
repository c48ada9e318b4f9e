import { createHash, timingSafeEqual } from 'node:crypto';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Config } from '../config/schema.js';
import { isLoopback } from '../config/sections/deployment.js';

/** Digests have one length, so neither a token's content nor its length shows in the time that this takes. */
export function isSameToken(given: string, expected: string): boolean {
  const hashed = (token: string): Buffer => createHash('sha256').update(token).digest();
  return timingSafeEqual(hashed(given), hashed(expected));
}

export function guardAccess({
  token,
}: Config['admin']): (request: FastifyRequest, reply: FastifyReply) => Promise<unknown> {
  return async (request, reply) => {
    if (request.routeOptions.config.access === 'open') return undefined;
    if (token === undefined) {
      return isLocal(request)
        ? undefined
        : reply.code(403).send({ error: 'without admin.token, only this machine and its own pages may call the API' });
    }
    const given = /^Bearer\s+(.+)$/i.exec(request.headers.authorization ?? '')?.[1] ?? '';
    if (isSameToken(given, token)) return undefined;
    return reply
      .code(401)
      .header('www-authenticate', 'Bearer')
      .send({ error: 'Authorization: send the admin token as "Bearer <token>"' });
  };
}

/** A page on another site can reach loopback too: directly, which Origin shows, or by DNS rebinding, which Host shows. */
function isLocal({ headers: { host = '', origin } }: FastifyRequest): boolean {
  const name = host.replace(/:\d+$/, '').replace(/^\[|\]$/g, '');
  return isLoopback(name) && (origin === undefined || origin === `http://${host}`);
}
