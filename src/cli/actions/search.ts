import type { Search, SearchRequest } from '../../features/search/search.js';
import type { Finding } from '../../features/findings/finding.js';
import type { AdminClient } from './admin-client.js';
import { listFindings, summariseSearch } from '../output/finding-summary.js';
import { showProgress } from '../output/progress.js';
import { printJson } from '../output/terminal.js';

/** Starts a search, follows it and prints it. An interruption cancels it, since it would go on spending tokens. */
export async function search(client: AdminClient, request: SearchRequest, json = false): Promise<Search> {
  let state = await client.json<Search>('POST', '/v1/searches', request);
  const path = `/v1/searches/${encodeURIComponent(state.id)}`;
  const progress = showProgress();
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort();
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  try {
    while (state.status === 'running') {
      progress.update({
        status: 'running',
        progress: { done: state.trials, planned: state.space ? state.max_trials : 0 },
      });
      state = await (interruption.signal.aborted
        ? client.json<Search>('DELETE', path)
        : client.json<Search>('GET', `${path}?wait=0.25`));
    }
  } finally {
    progress.end();
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
  if (json) printJson(state);
  else {
    const { findings } = await client.json<{ findings: Finding[] }>(
      'GET',
      `/v1/findings?run=${encodeURIComponent(state.id)}`,
    );
    console.log(`${summariseSearch(state)}\n\n${listFindings(findings)}`);
  }
  return state;
}
