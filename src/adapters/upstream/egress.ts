import { BlockList, isIP } from 'node:net';
import { isLoopback } from '../config/sections/deployment.js';

type Environment = Record<string, string | undefined>;

const DEFAULT_PORTS: Record<string, string> = { 'http:': '80', 'https:': '443' };

const variable = (env: Environment, name: string): string => env[name.toLowerCase()]?.trim() || env[name]?.trim() || '';

/**
 * The proxy that the environment names for an origin, if any. Loopback never goes through one: there it would be another
 * machine's. undici's own reader of these variables lacks that rule, and the address ranges that clusters list.
 */
export function egressProxyFor(origin: string | URL, env: Environment = process.env): URL | undefined {
  const { protocol, hostname, port } = new URL(origin);
  const name = protocol === 'https:' && variable(env, 'HTTPS_PROXY') ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const given = variable(env, name);
  const host = hostname.replace(/^\[|[\].]$/g, '');
  if (!given || isThisMachine(host)) return undefined;
  const exemptions = variable(env, 'NO_PROXY').toLowerCase().split(/[\s,]/).filter(Boolean);
  if (exemptions.some((entry) => exempts(entry, host, port || DEFAULT_PORTS[protocol]))) return undefined;
  const url = given.includes('://') ? given : `http://${given}`;
  // The value is not quoted, as it may hold a password.
  if (!URL.canParse(url)) throw new Error(`${name} is not a URL; in a password, percent-encode any of % / ? # @`);
  return new URL(url);
}

/** For a program that is to reach Siskin on loopback. Python's clients would ask the company's proxy for that too. */
export function withLoopbackExempt(env: Environment): Environment {
  const listed = variable(env, 'NO_PROXY');
  if (listed === '*' || !(variable(env, 'HTTP_PROXY') || variable(env, 'ALL_PROXY'))) return env;
  const list = [listed, '127.0.0.1', 'localhost', '::1'].filter(Boolean).join(',');
  return { ...env, NO_PROXY: list, no_proxy: list };
}

const isThisMachine = (host: string): boolean =>
  isLoopback(host) || host.endsWith('.localhost') || host === '0.0.0.0' || host === '::';

function exempts(entry: string, host: string, port: string | undefined): boolean {
  if (entry === '*') return true;
  if (entry.includes('/')) return isInRange(host, entry);
  const [, named = entry, onPort = port] = isIP(entry) ? [] : (/^(.*):(\d{1,5})$/.exec(entry) ?? []);
  const domain = named.replace(/^(\*?\.|\[)|[\].]$/g, '');
  return onPort === port && (host === domain || host.endsWith(`.${domain}`));
}

function isInRange(host: string, range: string): boolean {
  const [network = '', bits = ''] = range.split('/');
  const version = isIP(host);
  if (version === 0 || version !== isIP(network) || !/^\d+$/.test(bits) || Number(bits) > (version === 4 ? 32 : 128))
    return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(host, family);
}
