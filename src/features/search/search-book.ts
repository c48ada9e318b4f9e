import { RequestError } from '../../base/errors.js';
import type { Collection, Store } from '../../adapters/store/store.js';
import type { Search } from './search.js';

// A running search writes its progress several times a second. One this quiet has lost its process.
const SILENCE_MS = 30_000;
const SEAT = 'seat';

/** The stored searches, of which one runs at a time across all replicas. One that has ended never changes. */
export class SearchBook {
  readonly #searches: Collection<Search>;
  readonly #seat: Collection<{ search: string }>;

  constructor(store: Store) {
    this.#searches = store.collection('searches');
    this.#seat = store.collection('search-seat');
  }

  /** Resolves to false if there is a search of that id already. Throws a 409 while another is running. */
  async add(search: Search): Promise<boolean> {
    let isNew = false;
    await this.#searches.update(search.id, (known) => {
      isNew = !known;
      return isNew ? search : undefined;
    });
    if (!isNew) return false;
    const last = (await this.#seat.get(SEAT))?.search;
    const isFree = last === undefined || (await this.#find(last))?.status !== 'running';
    const seated = await this.#seat.update(SEAT, (seat) =>
      isFree && seat?.search === last ? { search: search.id } : undefined,
    );
    if (seated?.search === search.id) return true;
    await this.#searches.delete(search.id);
    throw new RequestError('conflict', `search ${seated?.search} is still running; wait for it, or cancel it`);
  }

  async get(id: string): Promise<Search> {
    const search = await this.#find(id);
    if (!search) throw new RequestError('missing', `there is no search "${id}"`);
    return search;
  }

  /** Newest first. */
  async list(limit: number): Promise<Search[]> {
    return (await this.#searches.list({ descending: true, limit })).map(({ value }) => asItStands(value));
  }

  async amend(id: string, change: Partial<Search>): Promise<Search> {
    const now = new Date().toISOString();
    const times = { updated_at: now, finished_at: change.status ? now : null };
    await this.#searches.update(id, (search) =>
      search?.status === 'running' ? { ...search, ...change, ...times } : undefined,
    );
    return this.get(id);
  }

  async #find(id: string): Promise<Search | undefined> {
    const search = await this.#searches.get(id);
    return search && asItStands(search);
  }
}

function asItStands(search: Search): Search {
  if (search.status !== 'running' || Date.now() - Date.parse(search.updated_at) < SILENCE_MS) return search;
  return { ...search, status: 'failed', reason: 'its sidecar stopped', finished_at: search.updated_at };
}
