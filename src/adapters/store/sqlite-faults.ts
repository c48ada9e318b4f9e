import { messageOf } from '../../base/values.js';
import { SILENT } from './sql-thread.js';

export type FaultKind = 'locked' | 'full' | 'damaged' | 'silent' | 'unusable';

const KINDS: [RegExp, FaultKind][] = [
  [/^SQLITE_(BUSY|LOCKED)/, 'locked'],
  [/^(SQLITE_FULL|ENOSPC|EDQUOT)/, 'full'],
  [/^SQLITE_(CORRUPT|NOTADB)/, 'damaged'],
  [new RegExp(`^${SILENT}$`), 'silent'],
  [/^(SQLITE_(IOERR|READONLY|CANTOPEN|PERM|PROTOCOL|ABORT)|E[A-Z]+$)/, 'unusable'],
];

/** Undefined for an error that is Siskin's own, not the disk's. */
export function faultKindOf(error: unknown): FaultKind | undefined {
  const code = String((error as { code?: unknown }).code);
  return KINDS.find(([pattern]) => pattern.test(code))?.[1];
}

/** What is wrong with the store in `folder`, and what to do about it. */
export function describeFault(kind: FaultKind, error: unknown, folder: string): string {
  switch (kind) {
    case 'locked':
      return `another process holds the write lock of the database in ${folder}`;
    case 'full':
      return `the volume of ${folder} is full; set a lower retention.size, or make room`;
    case 'damaged':
      return `the database in ${folder} is damaged (${messageOf(error)}); restore it, or move siskin.db* away to start an empty one`;
    default:
      return `${messageOf(error)} (in ${folder})`;
  }
}
