// @ts-check
// The thread in which SQLite blocks. It is JavaScript so that it starts without a loader, also when Siskin runs from source.
import { parentPort } from 'node:worker_threads';
import Database from 'libsql';

/** @import { Request, Reply, Row, Script } from './sql-thread.js' */
/** @typedef {{ db: Database.Database, statements: Map<string, Database.Statement> }} Connection */

/** @type {Map<string, Connection>} */
const connections = new Map();
const port = /** @type {import('node:worker_threads').MessagePort} */ (parentPort);

port.on('message', (/** @type {Request | null} */ request) =>
  request ? port.postMessage(answer(request)) : port.close(),
);

/** @type {(request: Request) => Reply} */
function answer({ file, scripts, transaction }) {
  let connection = connections.get(file);
  try {
    const open = (connection ??= { db: new Database(file), statements: new Map() });
    connections.set(file, open);
    if (transaction) open.db.exec('BEGIN IMMEDIATE');
    const results = scripts.map((script) => run(open, script));
    if (transaction) open.db.exec('COMMIT');
    return { results };
  } catch (error) {
    // SQLite rolls back by itself on a full disk.
    if (transaction && connection?.db.inTransaction) connection.db.exec('ROLLBACK');
    const { message, code } = /** @type {Error & { code?: string }} */ (error);
    return { failure: { message, code: connection ? code : 'SQLITE_CANTOPEN' } };
  }
}

/** @type {(connection: Connection, script: Script) => Row[]} */
function run({ db, statements }, script) {
  for (const step of script) {
    if (typeof step === 'string') {
      db.exec(step);
      continue;
    }
    const [sql, ...parameters] = step;
    const statement = statements.get(sql) ?? db.prepare(sql);
    statements.set(sql, statement);
    if (!statement.reader) statement.run(parameters);
    else {
      const rows = /** @type {Row[]} */ (statement.all(parameters));
      if (rows.length > 0) return rows;
    }
  }
  return [];
}
