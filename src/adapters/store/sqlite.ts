import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import Database from 'libsql';
import { RequestError, UserError } from '../../base/errors.js';
import { messageOf } from '../../base/values.js';
import { inTransaction, migrate } from './migrations.js';
import type { Transcript, TrialRecord } from '../../core/transcript/records.js';
import type { Collection, Store, TrialLog } from './store.js';

type Parameter = string | number | null;

/** Turns a throw into a rejection, as the asynchronous interface promises, and names a fault of the disk. */
const settle = <T>(work: () => T): Promise<T> =>
  new Promise<T>((resolve) => resolve(work())).catch((error: unknown) => {
    const isDiskFault = /^SQLITE_(FULL|IOERR|READONLY|BUSY)/.test(String((error as { code?: unknown }).code));
    throw isDiskFault ? new RequestError('unavailable', `the store cannot be written: ${messageOf(error)}`) : error;
  });

export class SqliteStore implements Store {
  readonly #statements = new Map<string, Database.Statement<Parameter[]>>();
  readonly #writes: (() => TrialRecord)[] = [];
  #commit: Promise<TrialRecord[]> = Promise.resolve([]);

  private constructor(
    private readonly db: Database.Database,
    private readonly target: string,
  ) {}

  static open(folder: string, target: string): SqliteStore {
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      const db = new Database(join(folder, 'siskin.db'));
      db.exec('PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL');
      migrate(db);
      return new SqliteStore(db, target);
    } catch (error) {
      throw new UserError(`cannot write the store at ${folder}: ${messageOf(error)}`);
    }
  }

  collection<T>(name: string): Collection<T> {
    const where = 'FROM documents WHERE target = ? AND collection = ?';
    const read = (key: string): T | undefined => this.#bodies<T>(`SELECT body ${where} AND key = ?`, name, key)[0];
    const write = (key: string, value: T): void =>
      void this.#run('INSERT OR REPLACE INTO documents VALUES (?, ?, ?, ?)', name, key, JSON.stringify(value));
    return {
      get: (key) => settle(() => read(key)),
      put: (key, value) => settle(() => write(key, value)),
      update: (key, change) =>
        settle(() =>
          inTransaction(this.db, () => {
            const changed = change(read(key));
            if (changed !== undefined) write(key, changed);
            return changed ?? read(key);
          }),
        ),
      delete: (key) => settle(() => void this.#run(`DELETE ${where} AND key = ?`, name, key)),
      list: ({ prefix = '', descending = false, after, limit = -1 } = {}) =>
        settle(() => {
          const beyond = after === undefined ? '' : `AND key ${descending ? '<' : '>'} ?`;
          const sql = `SELECT key, body ${where} AND key >= ? AND key < ? ${beyond} ORDER BY key ${descending ? 'DESC' : ''} LIMIT ?`;
          const rows = this.#rows(
            sql,
            name,
            prefix,
            `${prefix}\u{10FFFF}`,
            ...(after === undefined ? [] : [after]),
            limit,
          );
          return rows.map(({ key, body }) => ({ key, value: JSON.parse(body) as T }));
        }),
    };
  }

  readonly trials: TrialLog = {
    add: (trial, transcript) => this.#withNextCommit(() => this.#addTrial(trial, transcript)),
    replace: async (trial, transcript) =>
      void (await this.#withNextCommit(() => {
        for (const table of ['transcripts', 'trials'])
          this.#run(`DELETE FROM ${table} WHERE target = ? AND run = ? AND slot = ?`, trial.run, trial.slot);
        return this.#addTrial(trial, transcript);
      })),
    get: (run, slot) =>
      settle(() => {
        const trial = this.#atSlot<TrialRecord>('trials', run, slot);
        return trial && { trial, transcript: this.#atSlot<Transcript>('transcripts', run, slot) ?? null };
      }),
    list: (run, { outcome = null, suite = null, after = -1, limit }) =>
      settle(() =>
        this.#bodies<TrialRecord>(
          `SELECT body FROM trials WHERE target = ? AND run = ? AND slot > ?
             AND outcome = coalesce(?, outcome) AND suite = coalesce(?, suite) ORDER BY slot LIMIT ?`,
          ...[run, after, outcome, suite, limit],
        ),
      ),
    pruneTranscripts: (run, keep) =>
      settle(() => {
        const sql =
          'DELETE FROM transcripts WHERE target = ? AND run = ? AND slot NOT IN (SELECT value FROM json_each(?))';
        this.#run(sql, run, JSON.stringify(keep));
      }),
    drop: (run) =>
      settle(() => {
        for (const table of ['transcripts', 'trials'])
          this.#run(`DELETE FROM ${table} WHERE target = ? AND run = ?`, run);
      }),
  };

  close(): Promise<void> {
    return settle(() => void this.db.close());
  }

  #addTrial(trial: TrialRecord, transcript: Transcript): TrialRecord {
    const { run, slot, suite, outcome } = trial;
    const insert = 'INSERT OR IGNORE INTO trials VALUES (?, ?, ?, ?, ?, ?)';
    if (!this.#run(insert, run, slot, suite, outcome, JSON.stringify(trial)))
      return this.#atSlot<TrialRecord>('trials', run, slot) ?? trial;
    this.#run('INSERT INTO transcripts VALUES (?, ?, ?, ?)', run, slot, JSON.stringify(transcript));
    return trial;
  }

  /** Trials that end in one turn of the event loop share a commit, which costs more than their rows do. */
  async #withNextCommit(write: () => TrialRecord): Promise<TrialRecord> {
    const place = this.#writes.push(write) - 1;
    if (place === 0) {
      const commit = (): TrialRecord[] => {
        const writes = this.#writes.splice(0);
        return inTransaction(this.db, () => writes.map((each) => each()));
      };
      this.#commit = nextTurn().then(() => settle(commit));
    }
    return (await this.#commit)[place] as TrialRecord;
  }

  #atSlot<T>(table: 'trials' | 'transcripts', run: string, slot: number): T | undefined {
    return this.#bodies<T>(`SELECT body FROM ${table} WHERE target = ? AND run = ? AND slot = ?`, run, slot)[0];
  }

  #bodies<T>(sql: string, ...parameters: Parameter[]): T[] {
    return this.#rows(sql, ...parameters).map(({ body }) => JSON.parse(body) as T);
  }

  // Every statement's first parameter is the target.
  #rows(sql: string, ...parameters: Parameter[]): { key: string; body: string }[] {
    return this.#prepared(sql).all(this.target, ...parameters) as { key: string; body: string }[];
  }

  #run(sql: string, ...parameters: Parameter[]): boolean {
    return this.#prepared(sql).run(this.target, ...parameters).changes > 0;
  }

  #prepared(sql: string): Database.Statement<Parameter[]> {
    const statement = this.#statements.get(sql) ?? this.db.prepare<Parameter[]>(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}
