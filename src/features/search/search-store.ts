import { RequestError } from '../../base/errors.js';
import type { Collection, Store } from '../../adapters/store/store.js';
import type { JobStore } from '../../engine/scheduler/job-store.js';
import type { Search } from './search.js';

// The first release's searches were not jobs, and one that lost its process was left as running.
const SILENCE_MS = 30_000;

/** The stored searches. One that has ended never changes. */
export class SearchStore {
  readonly #searches: Collection<Search>;

  constructor(
    store: Store,
    private readonly jobs: JobStore,
  ) {
    this.#searches = store.collection('searches');
  }

  async add(search: Search): Promise<void> {
    await this.#searches.update(search.id, (known) => (known ? undefined : search));
  }

  async get(id: string): Promise<Search> {
    const search = await this.find(id);
    if (!search) throw new RequestError('missing', `there is no search "${id}"`);
    return search;
  }

  /** Newest first. */
  async list(limit: number): Promise<Search[]> {
    const stored = await this.#searches.list({ descending: true, limit });
    return Promise.all(stored.map(({ value }) => this.#asItStands(value)));
  }

  async amend(id: string, change: Partial<Search>): Promise<void> {
    const now = new Date().toISOString();
    const times = { updated_at: now, finished_at: change.status ? now : null };
    await this.#searches.update(id, (search) =>
      search?.status === 'running' ? { ...search, ...change, ...times } : undefined,
    );
  }

  async find(id: string): Promise<Search | undefined> {
    const search = await this.#searches.get(id);
    return search && this.#asItStands(search);
  }

  async #asItStands(search: Search): Promise<Search> {
    const isSilent = search.status === 'running' && Date.now() - Date.parse(search.updated_at) > SILENCE_MS;
    if (!isSilent || (await this.jobs.find(search.id))) return search;
    return { ...search, status: 'failed', reason: 'its sidecar stopped', finished_at: search.updated_at };
  }
}
