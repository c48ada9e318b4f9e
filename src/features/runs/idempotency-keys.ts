import { RequestError } from '../../base/errors.js';
import { digest } from '../../base/hash.js';
import type { Collection, Store } from '../../adapters/store/store.js';
import type { RunStore } from './run-store.js';
import type { Run } from './run.js';

interface Claim {
  run: string;
  /** A digest. */
  request: string;
}

/** The run that each `Idempotency-Key` started. */
export class IdempotencyKeys {
  readonly claims: Collection<Claim>;

  constructor(
    store: Store,
    private readonly runStore: RunStore,
  ) {
    this.claims = store.collection('idempotency');
  }

  /** The run that stands for `wanted`, if the key has started one. An interrupted run does not. */
  async earlierRun(key: string, wanted: Run): Promise<Run | undefined> {
    const claim = await this.claims.get(scoped(key, wanted));
    if (!claim) return undefined;
    if (claim.request !== digest(wanted.request))
      throw new RequestError('conflict', 'Idempotency-Key: it was first used with another body');
    const run = await this.runStore.get(claim.run);
    return run.fault?.code === 'interrupted' ? undefined : run;
  }

  /** Resolves to whether the key is now the run's. Another replica may have been quicker. */
  async claim(key: string, run: Run): Promise<boolean> {
    const last = (await this.claims.get(scoped(key, run)))?.run;
    const isDead = last !== undefined && (await this.runStore.find(last))?.fault?.code === 'interrupted';
    const mine = { run: run.id, request: digest(run.request) };
    const claim = await this.claims.update(scoped(key, run), (first) =>
      !first || (isDead && first.run === last) ? mine : undefined,
    );
    return claim?.run === run.id;
  }

  async forgetThrough(id: string): Promise<void> {
    for (const { key, value } of await this.claims.list()) if (value.run <= id) await this.claims.delete(key);
  }
}

/** The verdict on one build must never be handed out for another. */
const scoped = (key: string, { revision }: Run): string => digest(revision, key);
