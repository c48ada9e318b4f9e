import { mapInSteps } from '../../base/steps.js';
import { withPauses } from '../threads/pause.js';
import type { TrialRecord } from '../../core/transcript/records.js';
import { compress, decompress } from './packing.js';
import type { Row, Script, Statement } from './sql-thread.js';
import { PAGE_BYTES, type SqliteFile } from './sqlite-file.js';
import type { Collection, Store, StoreSize, TrialLog } from './store.js';
import { trialLogOn, type TrialRows } from './trial-log.js';
import { capacityOf, stepSize } from './volume.js';

const DOCUMENTS = 'FROM documents WHERE target = ? AND collection = ?';
const OF_RUN = 'WHERE target = ? AND run = ?';
const SPARE_PAGES = 1024;
const PAGES = `SELECT page_count AS pages, freelist_count AS unused, auto_vacuum AS shrinks
                 FROM pragma_page_count, pragma_freelist_count, pragma_auto_vacuum`;

/** A longer document, such as a run's plan, is stored compressed. */
const LONGEST_PLAIN = 256 * 1024;

const bytesOf = (blob: unknown): Uint8Array => new Uint8Array(blob as ArrayBuffer);
const cellOf = (cell: unknown): string | Uint8Array | null =>
  cell === undefined || cell === null ? null : typeof cell === 'string' ? cell : bytesOf(cell);
const parsed = <T>(row: Row | undefined): T | undefined =>
  row && (JSON.parse(typeof row.body === 'string' ? row.body : decompress(bytesOf(row.body))) as T);

export class SqliteStore implements Store {
  readonly trials: TrialLog;

  constructor(
    readonly file: SqliteFile,
    private readonly target: string,
  ) {
    this.trials = trialLogOn(this.#trialRows());
  }

  collection<T>(name: string): Collection<T> {
    const { file, target } = this;
    const read = async (key: string): Promise<Row | undefined> =>
      (await file.read([`SELECT body ${DOCUMENTS} AND key = ?`, target, name, key]))[0];
    /** Resolves to false if `guard` gave a row. */
    const write = async (key: string, value: T, ...guard: Statement[]): Promise<boolean> => {
      const text = JSON.stringify(value);
      const body = text.length > LONGEST_PLAIN ? await compress(text) : text;
      const sql = 'INSERT INTO documents VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET body = excluded.body';
      return (await file.write('document', [...guard, [sql, target, name, key, body]])).length === 0;
    };
    return {
      get: async (key) => parsed<T>(await read(key)),
      put: async (key, value) => void (await write(key, value)),
      async update(key, change) {
        for (;;) {
          const current = await read(key);
          const changed = change(parsed<T>(current));
          if (changed === undefined) return parsed<T>(current);
          const ifOvertaken: Statement = [
            `SELECT 1 WHERE (SELECT body ${DOCUMENTS} AND key = ?) IS NOT ?`,
            ...[target, name, key, cellOf(current?.body)],
          ];
          if (await write(key, changed, ifOvertaken)) return changed;
        }
      },
      delete: async (key) =>
        void (await file.write('freeing', [[`DELETE ${DOCUMENTS} AND key = ?`, target, name, key]])),
      async list({ prefix = '', descending = false, after, limit = -1 } = {}) {
        const beyond = after === undefined ? '' : `AND key ${descending ? '<' : '>'} ?`;
        const rows = await file.read([
          `SELECT key, body ${DOCUMENTS} AND key >= ? AND key < ? ${beyond} ORDER BY key ${descending ? 'DESC' : ''} LIMIT ?`,
          ...[target, name, prefix, `${prefix}\u{10FFFF}`, ...(after === undefined ? [] : [after]), limit],
        ]);
        // One at a time, since the record of a run with thousands of tools is megabytes long.
        return withPauses(mapInSteps(rows, (row) => ({ key: row.key as string, value: parsed<T>(row) as T }), 1));
      },
    };
  }

  async size(): Promise<StoreSize> {
    const { pages, unused } = await this.#pages();
    return { bytes: (pages - unused) * PAGE_BYTES, capacity: capacityOf(await this.file.volume.space()) };
  }

  close(): Promise<void> {
    return this.file.close();
  }

  #trialRows(): TrialRows {
    const { file, target } = this;
    return {
      async write({ trial, body, needs, brings, overwrite }) {
        const { run, slot, suite, outcome } = trial;
        const ifStored: Statement = [`SELECT body FROM trials ${OF_RUN} AND slot = ?`, target, run, slot];
        const ifMissing: Statement = [
          `SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM pieces ${OF_RUN} AND pieces.id = value)`,
          ...[JSON.stringify(needs), target, run],
        ];
        const script: Script = overwrite ? [] : [ifStored];
        for (const [id, piece] of brings)
          script.push(['INSERT OR IGNORE INTO pieces VALUES (?, ?, ?, ?)', target, run, id, piece]);
        if (needs.length > 0) script.push(ifMissing);
        script.push(
          ['REPLACE INTO trials VALUES (?, ?, ?, ?, ?, ?)', target, run, slot, suite, outcome, JSON.stringify(trial)],
          ['REPLACE INTO transcripts VALUES (?, ?, ?, ?)', target, run, slot, body],
        );
        const rows = await file.write('trial', script);
        return rows[0]?.value ? { missing: rows.map(({ value }) => value as string) } : { earlier: parsed(rows[0]) };
      },
      async read(run, slot) {
        const [row] = await file.read([
          `SELECT trials.body, transcripts.body AS transcript
             FROM trials LEFT JOIN transcripts USING (target, run, slot) ${OF_RUN} AND slot = ?`,
          ...[target, run, slot],
        ]);
        return row && { trial: parsed(row) as TrialRecord, body: cellOf(row.transcript) };
      },
      async pieces(run, ids) {
        const sql = `SELECT id, body FROM pieces ${OF_RUN} AND id IN (SELECT value FROM json_each(?))`;
        const rows = await file.read([sql, target, run, JSON.stringify(ids)]);
        const found = new Map(rows.map(({ id, body }) => [id, bytesOf(body)]));
        return ids.map((id) => found.get(id));
      },
      async list(run, { outcome = null, suite = null, after = -1, limit }) {
        const rows = await file.read([
          `SELECT body FROM trials ${OF_RUN} AND slot > ?
             AND outcome = coalesce(?, outcome) AND suite = coalesce(?, suite) ORDER BY slot LIMIT ?`,
          ...[target, run, after, outcome, suite, limit],
        ]);
        return rows.map((row) => parsed(row) as TrialRecord);
      },
      remove: async (run, slots) => {
        for (const table of ['transcripts', 'trials'])
          await this.#delete(table, run, 'AND slot IN (SELECT value FROM json_each(?))', JSON.stringify(slots));
      },
      pruneTranscripts: async (run, keep) => {
        await this.#delete(
          'transcripts',
          run,
          'AND slot NOT IN (SELECT value FROM json_each(?))',
          JSON.stringify(keep),
        );
        if (keep.length === 0) await this.#delete('pieces', run);
        await this.#shrink();
      },
      drop: async (run) => {
        for (const table of ['transcripts', 'pieces', 'trials']) await this.#delete(table, run);
        await this.#shrink();
      },
    };
  }

  /** A few rows at a time, so that other calls get their turn and the log stays small. */
  async #delete(table: string, run: string, condition = '', ...parameters: string[]): Promise<void> {
    const sql = `DELETE FROM ${table} WHERE rowid IN (SELECT rowid FROM ${table} ${OF_RUN} ${condition} LIMIT ?)`;
    for (let isMore = true; isMore;) {
      const limit = stepSize(await this.file.volume.space());
      const script: Script = [
        [sql, this.target, run, ...parameters, limit],
        ['SELECT 1 WHERE changes() = ?', limit],
      ];
      isMore = (await this.file.write('freeing', script)).length > 0;
    }
  }

  /** Gives the volume back the unused pages beyond a quarter of the file, or 4 MiB. The next runs will want the rest. */
  async #shrink(): Promise<void> {
    for (;;) {
      const { pages, unused, shrinks } = await this.#pages();
      if (!shrinks || unused <= Math.max(pages / 4, SPARE_PAGES)) return;
      await this.file.write('freeing', [`PRAGMA incremental_vacuum(${stepSize(await this.file.volume.space())})`]);
    }
  }

  async #pages(): Promise<{ pages: number; unused: number; shrinks: number }> {
    return (await this.file.read([PAGES]))[0] as { pages: number; unused: number; shrinks: number };
  }
}
