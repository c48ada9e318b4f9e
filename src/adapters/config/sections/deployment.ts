import { z } from 'zod';
import { choice, nonBlank, strict } from '../../../base/schema.js';

const ADDRESS = /^(?:(\[[\da-f:.]+\]|[\w.-]*):)?(\d{1,5})$/i;

/** `host:port`. A bare port is on loopback; `:port` is on every interface. Port 0 takes any free one. */
const address = z
  .string()
  .refine((text) => Number(ADDRESS.exec(text)?.[2]) <= 65_535, 'write host:port, such as 127.0.0.1:8787')
  .transform((text) => {
    const [, host = '127.0.0.1', port] = ADDRESS.exec(text) ?? [];
    return { host: host.replace(/^\[|\]$/g, '') || '0.0.0.0', port: Number(port) };
  });

export type Address = z.output<typeof address>;

export const isLoopback = (host: string): boolean => /^(localhost|::1|127(\.\d{1,3}){3})$/i.test(host);

const REDIS_URL_FORM =
  'write redis://user:password@host:port/0, or rediss:// for TLS; in a password, percent-encode any of % / ? #';

/** A password's bare `/`, `?` or `#` can leave a valid URL, of another host. */
function isRedisUrl(text: string): boolean {
  try {
    const { protocol, hostname, username, password, pathname, search, hash } = new URL(text);
    decodeURIComponent(username + password);
    return /^rediss?:$/.test(protocol) && hostname !== '' && /^(\/\d*)?$/.test(pathname) && !/@/.test(search + hash);
  } catch {
    return false;
  }
}

export const deploymentSection = {
  listen: strict({ proxy: address.prefault('127.0.0.1:8787'), admin: address.prefault('127.0.0.1:8788') }).prefault({}),
  admin: strict({
    token: nonBlank.trim().optional(),
    /** For deploy pipelines: it starts and reads runs, and cannot set baselines or read transcripts. */
    gate_token: nonBlank.trim().optional(),
  })
    .refine(({ token, gate_token: gate }) => !gate || (token && token !== gate), {
      path: ['gate_token'],
      message: 'needs an admin.token that differs from it',
    })
    .prefault({}),
  store: strict({
    /** The folder of the SQLite file; `.siskin` unless `redis` is given. */
    path: nonBlank.optional(),
    redis: z.string().trim().refine(isRedisUrl, REDIS_URL_FORM).optional(),
  })
    .refine(({ path, redis }) => !(path && redis), 'give path or redis, not both')
    .prefault({}),
  log_level: choice(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  /** How long a shutdown waits for open streams. Kubernetes gives a pod 30 seconds in all. */
  shutdown_seconds: z.number().min(0).default(20),
};
