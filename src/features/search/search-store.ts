import type { Store } from '../../adapters/store/store.js';
import type { JobStore } from '../../engine/scheduler/job-store.js';
import { RecordStore } from '../../engine/scheduler/record-store.js';
import type { Search } from './search.js';

// The first release's searches were not jobs, and one that lost its process was left as running.
const SILENCE_MS = 30_000;

export function searchesIn(store: Store, jobs: JobStore): RecordStore<Search> {
  return new RecordStore(store.collection<Search>('searches'), 'search', async (search) => {
    const isSilent = search.status === 'running' && Date.now() - Date.parse(search.updated_at) > SILENCE_MS;
    if (!isSilent || (await jobs.find(search.id))) return search;
    return { ...search, status: 'failed', reason: 'its sidecar stopped', finished_at: search.updated_at };
  });
}
