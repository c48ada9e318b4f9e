import { createHash, timingSafeEqual } from 'node:crypto';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Config } from '../../adapters/config/schema.js';
import { isLoopback } from '../../adapters/config/sections/deployment.js';
import type { Access } from './api.js';

/** Digests have one length, so neither a token's content nor its length shows in the time that this takes. */
function isSameToken(given: string, expected: string): boolean {
  const hashed = (token: string): Buffer => createHash('sha256').update(token).digest();
  return timingSafeEqual(hashed(given), hashed(expected));
}

export function accessOf(given: string, { token, gate_token: gateToken }: Config['admin']): Access | undefined {
  const [isAdmin, isGate] = [token, gateToken].map(
    (expected) => expected !== undefined && isSameToken(given, expected),
  );
  return isAdmin ? 'admin' : isGate ? 'gate' : undefined;
}

export const bearerOf = ({ headers }: FastifyRequest): string =>
  /^Bearer\s+(\S.*)$/i.exec(headers.authorization ?? '')?.[1] ?? '';

export function guardAccess(
  admin: Config['admin'],
): (request: FastifyRequest, reply: FastifyReply) => Promise<unknown> {
  return async (request, reply) => {
    const needed = request.routeOptions.config.access ?? 'admin';
    if (needed === 'open') return undefined;
    if (admin.token === undefined && !isLocal(request)) {
      return reply
        .code(403)
        .send({ error: 'without admin.token, only this machine and its own pages may call the API' });
    }
    request.access = admin.token === undefined ? 'admin' : accessOf(bearerOf(request), admin);
    if (!request.access) {
      return reply
        .code(401)
        .header('www-authenticate', 'Bearer')
        .send({ error: 'Authorization: send the admin token as "Bearer <token>"' });
    }
    if (request.access === 'gate' && needed === 'admin' && !request.is404) {
      return reply.code(403).send({ error: 'Authorization: this takes the admin token, not the gate token' });
    }
    return undefined;
  };
}

/** A page on another site can reach loopback too: directly, which Origin shows, or by DNS rebinding, which Host shows. */
export function isLocal({ headers: { host = '', origin } }: FastifyRequest): boolean {
  const name = host.replace(/:\d+$/, '').replace(/^\[|\]$/g, '');
  return isLoopback(name) && (origin === undefined || origin === `http://${host}`);
}
