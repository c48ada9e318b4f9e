import type Database from 'libsql';

/** Entry i takes a store from schema version i to i + 1. A released entry is never edited: add another. */
export const MIGRATIONS: readonly string[] = [
  `CREATE TABLE documents (
     target TEXT NOT NULL, collection TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL,
     PRIMARY KEY (target, collection, key)
   );
   CREATE TABLE trials (
     target TEXT NOT NULL, run TEXT NOT NULL, slot INTEGER NOT NULL,
     suite TEXT NOT NULL, outcome TEXT NOT NULL, body TEXT NOT NULL,
     PRIMARY KEY (target, run, slot)
   );
   CREATE TABLE transcripts (
     target TEXT NOT NULL, run TEXT NOT NULL, slot INTEGER NOT NULL, body TEXT NOT NULL,
     PRIMARY KEY (target, run, slot)
   );`,
];

/** Brings the schema up to date, all or nothing. */
export function migrate(db: Database.Database, migrations: readonly string[] = MIGRATIONS): void {
  inTransaction(db, () => {
    const { user_version: version } = db.prepare('PRAGMA user_version').get() as { user_version: number };
    if (version > migrations.length) {
      throw new Error(
        `its schema version ${version} is newer than this release reads (${migrations.length}); upgrade Siskin`,
      );
    }
    for (const migration of migrations.slice(version)) db.exec(migration);
    // Written even when unchanged, so that a store that cannot be written is found at start-up.
    db.exec(`PRAGMA user_version = ${migrations.length}`);
  });
}

export function inTransaction<T>(db: Database.Database, work: () => T): T {
  db.exec('BEGIN IMMEDIATE');
  try {
    const result = work();
    db.exec('COMMIT');
    return result;
  } catch (error) {
    // SQLite rolls back by itself on a full disk.
    if (db.inTransaction) db.exec('ROLLBACK');
    throw error;
  }
}
