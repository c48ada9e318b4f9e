import { EventEmitter } from 'node:events';
import { access, constants, mkdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { RequestError } from '../../base/errors.js';
import { migrationFrom, MIGRATIONS } from './migrations.js';
import { patienceOfCaller } from './patience.js';
import { SqlThread, type Row, type Script, type Statement } from './sql-thread.js';
import { describeFault, faultKindOf } from './sqlite-faults.js';
import { isTight, largestSize, Volume, type Purpose } from './volume.js';

export const PAGE_BYTES = 4096;
const MOST_PAGES = 0xfffffffe;
const LOCK_WAIT_MS = 5000;
const LOCK_RETRY_MS = 50;
const REOPEN_MS = 2000;
// SQLite waits for a lock only briefly, because reads queue behind it. A write that must wait longer is sent again.
const SETTINGS = `PRAGMA busy_timeout = 20; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = ${4 * 2 ** 20}`;
const CHECKPOINT = 'PRAGMA wal_checkpoint(TRUNCATE)';

export class StoreInUseError extends RequestError {
  constructor(folder: string) {
    super(
      'unavailable',
      `another sidecar is using the store at ${folder}: stop it, run against it with siskin gate, or set another store.path`,
    );
  }
}

interface Write {
  script: Script;
  purpose: Purpose;
  /** Whether it still waits for another process's lock. */
  waits(): boolean;
  resolve(rows: Row[]): void;
  reject(error: unknown): void;
}

/**
 * The database in a folder. It opens on first use and again after a fault, so it works as soon as the disk does. Emits
 * `down` with the cause when it fails, and `up` when a write succeeds after that.
 */
export class SqliteFile extends EventEmitter<{ up: []; down: [cause: string] }> {
  readonly volume: Volume;
  readonly #file: string;
  readonly #writes: Write[] = [];
  #thread = new SqlThread();
  #can = { read: false, written: false };
  #isOwned = false;
  #opening: Promise<void> | undefined;
  #writing: Promise<void> | undefined;
  /** A fault that only a new connection can mend. A damaged file is left alone until its `stamp` changes. */
  #broken: { error: unknown; at: number; stamp: Promise<string> | undefined } | undefined;
  #cause: string | undefined;
  #closed = false;

  /** A sidecar must be the `sole` one on its store. A command may work beside it. */
  constructor(
    private readonly folder: string,
    private readonly options: { sole: boolean },
  ) {
    super();
    this.#file = join(folder, 'siskin.db');
    this.volume = new Volume(this.#file);
  }

  async read(statement: Statement): Promise<Row[]> {
    for (const deadline = performance.now() + LOCK_WAIT_MS; ; await sleep(LOCK_RETRY_MS)) {
      try {
        await this.#readyToBe('read');
        return await this.#run([statement]);
      } catch (error) {
        if (faultKindOf(error) !== 'locked' || performance.now() > deadline) throw this.#refusal(error, 'read');
      }
    }
  }

  /** All or nothing, and in the order of the calls. Writes that queue up share a commit, which costs more than they do. */
  write(purpose: Purpose, script: Script): Promise<Row[]> {
    const [deadline, isStillPatient] = [performance.now() + LOCK_WAIT_MS, patienceOfCaller()];
    const waits = (): boolean => performance.now() < deadline || isStillPatient();
    return new Promise((resolve, reject) => {
      this.#writes.push({ script, purpose, waits, resolve, reject });
      this.#writing ??= nextTurn().then(() => this.#writeAll());
    });
  }

  /** Rejects unless the store is open for writing. It changes nothing. */
  async check(): Promise<void> {
    await this.write('document', []);
  }

  async close(): Promise<void> {
    await this.#writing;
    this.#closed = true;
    await this.#thread.close();
  }

  async #writeAll(): Promise<void> {
    while (this.#writes[0]) {
      const { purpose } = this.#writes[0];
      const other = this.#writes.findIndex((write) => write.purpose !== purpose);
      const batch = this.#writes.splice(0, other < 0 ? Infinity : other);
      try {
        await this.#readyToBe('written');
        const scripts = batch.map(({ script }) => script);
        const results = await this.#makingRoom(() => this.#commit(scripts, purpose));
        batch.forEach(({ resolve }, at) => resolve(results[at] ?? []));
        if (this.#cause !== undefined && purpose !== 'freeing') this.#report(undefined);
      } catch (error) {
        const again = new Set(faultKindOf(error) === 'locked' ? batch.filter(({ waits }) => waits()) : []);
        for (const write of batch) if (!again.has(write)) write.reject(this.#refusal(error, 'written'));
        this.#writes.unshift(...again);
        if (again.size > 0) await sleep(LOCK_RETRY_MS);
      }
    }
    this.#writing = undefined;
  }

  async #commit(scripts: Script[], purpose: Purpose): Promise<Row[][]> {
    const space = await this.volume.space();
    await this.volume.keepReserve(space);
    const pages = Math.min(MOST_PAGES, Math.max(1, Math.floor(largestSize(space, purpose) / PAGE_BYTES)));
    const limit = [`PRAGMA max_page_count = ${pages}`];
    const results = await this.#thread.run({ file: this.#file, scripts: [limit, ...scripts], transaction: true });
    if (isTight(space)) await this.#run([CHECKPOINT]).catch(() => undefined);
    return results.slice(1);
  }

  /** A disk that is out of room does not always say so: it may report an error of input or output. */
  async #makingRoom<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (faultKindOf(error) !== 'full' && !/^SQLITE_IOERR/.test(String((error as Row).code))) throw error;
      await this.volume.releaseReserve();
      await this.#run([CHECKPOINT]).catch(() => undefined);
      return work().catch(async (again: unknown) => {
        const isFull = faultKindOf(again) === 'unusable' && (await this.volume.space()).free < 16 * PAGE_BYTES;
        throw isFull ? Object.assign(again as Error, { code: 'SQLITE_FULL' }) : again;
      });
    }
  }

  async #readyToBe(use: 'read' | 'written'): Promise<void> {
    if (this.#closed) throw new RequestError('unavailable', 'the store is closed');
    if (this.#can[use] && !this.#broken) return;
    this.#opening ??= this.#open().finally(() => (this.#opening = undefined));
    await this.#opening.catch((error: unknown) => {
      this.#noteBreak(error);
      // What is stored can often be read where nothing can be written.
      if (use === 'written' || !this.#can.read) throw error;
    });
  }

  async #open(): Promise<void> {
    if (this.#broken) {
      const { error, at, stamp } = this.#broken;
      if (performance.now() - at < REOPEN_MS || (stamp && (await stamp) === (await this.#stamp()))) throw error;
      [this.#can, this.#isOwned] = [{ read: false, written: false }, false];
      await this.#thread.close();
      if (this.#closed) throw error;
      [this.#thread, this.#broken] = [new SqlThread(), undefined];
    }
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    const obstacle = await this.#own().catch((error: Error) => error);
    if (obstacle instanceof StoreInUseError) throw obstacle;
    try {
      for (let isDone = false; !isDone;) isDone = await this.#makingRoom(() => this.#migrate(obstacle));
    } catch (error) {
      // SQLite only says that it could not open the file.
      throw obstacle ?? error;
    }
    this.#can = { read: true, written: true };
  }

  /** The lock is a transaction on an empty database. The system ends it with the process, so it is never stale. */
  async #own(): Promise<undefined> {
    await access(this.folder, constants.W_OK);
    if (!this.options.sole || this.#isOwned) return;
    const scripts = [['PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE']];
    await this.#thread.run({ file: join(this.folder, 'siskin.lock'), scripts, transaction: false }).catch((error) => {
      throw faultKindOf(error) === 'locked' ? new StoreInUseError(this.folder) : error;
    });
    this.#isOwned = true;
  }

  /** Resolves to false if another process got there first. With an `obstacle` to writing, it only makes ready to read. */
  async #migrate(obstacle: Error | undefined): Promise<boolean> {
    const [row] = await this.#run([SETTINGS, ['SELECT user_version FROM pragma_user_version']]);
    const version = row?.user_version as number;
    if (version > MIGRATIONS.length) {
      const message = `its schema version ${version} is newer than this release reads (${MIGRATIONS.length}); upgrade Siskin`;
      throw Object.assign(new Error(message), { code: 'SQLITE_CANTOPEN' });
    }
    this.#can.read = version > 0;
    if (obstacle) throw obstacle;
    // Only a new file can be made able to shrink.
    await this.#run([...(version === 0 ? ['PRAGMA auto_vacuum = INCREMENTAL'] : []), 'PRAGMA journal_mode = WAL']);
    if (version === MIGRATIONS.length) return true;
    const [rows] = await this.#thread.run({ file: this.#file, scripts: [migrationFrom(version)], transaction: true });
    return rows?.length === 0;
  }

  async #run(script: Script): Promise<Row[]> {
    return (await this.#thread.run({ file: this.#file, scripts: [script], transaction: false }))[0] ?? [];
  }

  #stamp(): Promise<string> {
    return stat(this.#file).then(
      ({ ino, size, ctimeMs }) => `${ino} ${size} ${ctimeMs}`,
      () => 'absent',
    );
  }

  #noteBreak(error: unknown): void {
    const kind = faultKindOf(error);
    if (kind !== 'damaged' && kind !== 'unusable') return;
    this.#can.written = false;
    this.#broken ??= { error, at: performance.now(), stamp: kind === 'damaged' ? this.#stamp() : undefined };
  }

  #refusal(error: unknown, use: 'read' | 'written'): unknown {
    const kind = faultKindOf(error);
    if (!kind) return error;
    this.#noteBreak(error);
    const cause = describeFault(kind, error, this.folder);
    this.#report(cause);
    return new RequestError('unavailable', `the store cannot be ${use}: ${cause}`);
  }

  #report(cause: string | undefined): void {
    if (cause === this.#cause) return;
    this.#cause = cause;
    if (cause === undefined) this.emit('up');
    else this.emit('down', cause);
  }
}
