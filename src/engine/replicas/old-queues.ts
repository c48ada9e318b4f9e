import type { RedisLink } from '../../adapters/store/redis-link.js';

/**
 * Each revision leaves its queues' bookkeeping behind under `<prefix><scope>:`. This deletes that of every scope not in
 * use. Nothing is lost if a replica of such a revision is just starting: the store, not the queue, says which jobs are live.
 */
export async function pruneOldQueues(link: RedisLink, prefix: string, inUse: () => Promise<string[]>): Promise<void> {
  let cursor = '0';
  do {
    const [next, keys] = await link.call((redis) => redis.scan(cursor, 'MATCH', `${prefix}*`, 'COUNT', 1000));
    const scopes = keys.length > 0 ? await inUse() : [];
    const stale = keys.filter((key) => !scopes.some((scope) => key.startsWith(`${prefix}${scope}:`)));
    if (stale.length > 0) await link.call((redis) => redis.unlink(stale));
    cursor = next;
  } while (cursor !== '0');
}
