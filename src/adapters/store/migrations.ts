import type { Script } from './sql-thread.js';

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
  // A transcript's or a document's body may now be bytes. No row is rewritten, so this is quick and needs next to no room.
  `CREATE TABLE pieces (
     target TEXT NOT NULL, run TEXT NOT NULL, id TEXT NOT NULL, body BLOB NOT NULL,
     PRIMARY KEY (target, run, id)
   );`,
];

/** For one transaction. It does nothing, and gives a row, if another process has changed the version since it was read. */
export function migrationFrom(version: number, migrations: readonly string[] = MIGRATIONS): Script {
  return [
    ['SELECT 1 FROM pragma_user_version WHERE user_version != ?', version],
    ...migrations.slice(version),
    `PRAGMA user_version = ${migrations.length}`,
  ];
}
