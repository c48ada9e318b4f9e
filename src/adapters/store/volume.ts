import { randomBytes } from 'node:crypto';
import { rm, stat, statfs, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

const KIB = 1024;
const MIB = KIB * KIB;
const RESERVE_BYTES = 256 * KIB;
/** With this much free, a second of writing cannot fill the volume. */
const AMPLE_BYTES = 512 * MIB;
const FRESH_MS = 1000;

/** What a write is for. Trials stop first as the volume fills, so that their run can still record its end. */
export type Purpose = 'trial' | 'document' | 'freeing';
const LEFT_FREE = { trial: 2 * MIB, document: 512 * KIB };

export interface Space {
  /** The database file's size. */
  file: number;
  free: number;
  total: number;
}

/**
 * The room on the database's volume. SQLite needs room even to delete, and cannot empty its log into a file that may not
 * grow, so a store that took the last byte would stay stuck.
 */
export class Volume {
  readonly #reserve: string;
  #hasReserve = false;
  #last: (Space & { at: number }) | undefined;

  constructor(private readonly file: string) {
    this.#reserve = join(dirname(file), 'siskin.reserve');
  }

  async space(): Promise<Space> {
    if (this.#last && this.#last.free > AMPLE_BYTES && performance.now() - this.#last.at < FRESH_MS) return this.#last;
    const [{ size }, { bsize, bavail, blocks }] = await Promise.all([stat(this.file), statfs(dirname(this.file))]);
    // Some file systems report no sizes.
    const [free, total] = blocks > 0 ? [bavail * bsize, blocks * bsize] : [Infinity, Infinity];
    this.#last = { file: size, free, total, at: performance.now() };
    return this.#last;
  }

  /** Keeps a small file whose removal makes room for deleting, in case something else fills the volume. */
  async keepReserve({ free }: Space): Promise<void> {
    if (this.#hasReserve || free < 4 * RESERVE_BYTES) return;
    this.#hasReserve = true;
    // Random, because a file system that compresses would give zeros no room.
    await writeFile(this.#reserve, randomBytes(RESERVE_BYTES)).catch(() => undefined);
  }

  async releaseReserve(): Promise<void> {
    this.#hasReserve = false;
    this.#last = undefined;
    await rm(this.#reserve, { force: true }).catch(() => undefined);
  }
}

const leftFree = ({ total }: Space, purpose: 'trial' | 'document'): number =>
  Math.min(LEFT_FREE[purpose], total / (purpose === 'trial' ? 4 : 8));

/** The most that the database can hold. Undefined where other files take most of the volume, so pruning would not help. */
export const capacityOf = (space: Space): number | undefined =>
  space.file > space.total / 2 ? space.file + space.free - leftFree(space, 'trial') : undefined;

/** How large the database may become by a write. A new page is in the log and then in the file, so it counts twice. */
export function largestSize(space: Space, purpose: Purpose): number {
  if (purpose === 'freeing') return Infinity;
  return space.file + Math.max(0, space.free - leftFree(space, purpose)) / 2;
}

/** The log must then be emptied after every write, or it would take the room that its own pages need in the file. */
export const isTight = ({ free }: Space): boolean => free < 32 * MIB;

/** How many rows to delete, or pages to move, in a transaction whose log must fit in the room that is left. */
export const stepSize = ({ free }: Space): number => Math.min(1000, Math.max(8, Math.floor(free / (32 * KIB))));
