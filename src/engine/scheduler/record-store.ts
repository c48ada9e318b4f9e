import { RequestError } from '../../base/errors.js';
import type { Collection } from '../../adapters/store/store.js';

const PAGE = 50;

/** What a job shows of itself, while it is live and afterwards. It has the id of its job. */
export interface JobRecord {
  id: string;
  status: 'running' | 'done' | 'cancelled' | 'failed';
  finished_at: string | null;
}

/** The records of one kind of job. One that has ended never changes. */
export class RecordStore<T extends JobRecord> {
  constructor(
    private readonly records: Collection<T>,
    /** The name of the kind. */
    readonly noun: string,
    /** Corrects a record as it is read. */
    private readonly asItStands = (record: T): Promise<T> => Promise.resolve(record),
  ) {}

  async add(record: T): Promise<void> {
    await this.records.update(record.id, (known) => (known ? undefined : record));
  }

  async get(id: string): Promise<T> {
    const record = await this.records.get(id);
    if (!record) throw new RequestError('missing', `there is no ${this.noun} "${id}"`);
    return this.asItStands(record);
  }

  /** Newest first. */
  async list(limit: number, isWanted: (record: T) => boolean = () => true): Promise<T[]> {
    const found: T[] = [];
    for (let after: string | undefined; found.length < limit;) {
      const page = await this.records.list({ descending: true, limit: PAGE, after });
      found.push(...page.map(({ value }) => value).filter(isWanted));
      if (page.length < PAGE) break;
      after = page.at(-1)?.key;
    }
    return Promise.all(found.slice(0, limit).map(this.asItStands));
  }

  async amend(id: string, change: Partial<T>): Promise<void> {
    const ending = change.status ? { finished_at: new Date().toISOString() } : {};
    await this.records.update(id, (record) =>
      record?.status === 'running' ? { ...record, ...change, ...ending } : undefined,
    );
  }
}
