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
  listen: strict({
    proxy: address
      .prefault('127.0.0.1:8787')
      .describe('Where the application sends its model requests. This port has no authentication.'),
    admin: address.prefault('127.0.0.1:8788').describe('Where the admin API, the metrics and the web page are served.'),
  })
    .prefault({})
    .describe(
      'The addresses that Siskin listens on, as `host:port`. A bare port is on loopback, `:8787` is on every interface, and port 0 takes any free port.',
    ),
  admin: strict({
    token: nonBlank
      .trim()
      .optional()
      .describe('The token that may call every route. It is required unless `listen.admin` is on loopback.'),
    gate_token: nonBlank
      .trim()
      .optional()
      .describe(
        'A token for pipelines. It starts, reads and cancels runs, but cannot set baselines or read transcripts. It must differ from `token`.',
      ),
  })
    .refine(({ token, gate_token: gate }) => !gate || (token && token !== gate), {
      path: ['gate_token'],
      message: 'needs an admin.token that differs from it',
    })
    .prefault({})
    .describe('The bearer tokens of the admin API.'),
  store: strict({
    path: nonBlank.optional().describe('The folder of the SQLite database. It is `.siskin` unless `redis` is set.'),
    redis: z
      .string()
      .trim()
      .refine(isRedisUrl, REDIS_URL_FORM)
      .optional()
      .describe('A `redis://` or `rediss://` URL, for several replicas. Set it in place of `path`.'),
  })
    .refine(({ path, redis }) => !(path && redis), 'give path or redis, not both')
    .prefault({})
    .describe(
      "Where runs, baselines and findings are kept. The store holds transcripts, so guard it as you would the application's logs.",
    ),
  log_level: choice(['debug', 'info', 'warn', 'error', 'silent'])
    .default('info')
    .describe('How much Siskin logs. The log is JSON lines on standard output.'),
  shutdown_seconds: z
    .number()
    .min(0)
    .default(20)
    .describe('How long a shutdown waits for open streams. Kubernetes gives a pod 30 seconds in all by default.'),
};
