import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import { UserError } from '../../base/errors.js';
import { counted, messageOf, objectOf, parseJson } from '../../base/values.js';
import type { BaselineListing } from '../../edges/admin/routes/baselines.js';
import type { ReplyPage } from '../../edges/admin/routes/replies.js';
import type { BaselineFile } from '../../features/runs/baseline-file.js';
import { oneLine } from '../output/terminal.js';
import { AdminError, type AdminClient } from './admin-client.js';
import { readBaselineFile } from './baseline-files.js';

const BASELINES = 'baselines.json';
// A line for each reply after the first line, so that damage costs only the replies that it touches.
const REPLIES = 'replies.jsonl';
const BATCH = { replies: 500, characters: 8e6 };

/** Gives the sidecar what an earlier job left in the folder, if it left anything. */
export async function loadCache(client: AdminClient, folder: string): Promise<void> {
  // Without its baselines a gate is laxer, so a fault in them ends the job. One in the replies only costs tokens.
  if (existsSync(join(folder, BASELINES))) await loadBaselines(client, join(folder, BASELINES));
  const file = join(folder, REPLIES);
  if (!existsSync(file)) return;
  const problem = await loadReplies(client, file).catch((error: unknown) => {
    if (error instanceof AdminError && error.status !== 400 && error.status !== 409) throw error;
    return `it was not used: ${messageOf(error)}`;
  });
  if (problem) console.error(oneLine(`${file}: ${problem}`));
}

async function loadBaselines(client: AdminClient, file: string): Promise<void> {
  const given = objectOf(readBaselineFile(file));
  const { baselines: own } = await client.json<BaselineListing>('GET', '/v1/baselines');
  const isOutdated = (baseline: unknown): boolean => {
    const { suite, set_at: setAt } = objectOf(baseline);
    return own.some((each) => each.suite === suite && each.set_at > String(setAt));
  };
  const { baselines } = given;
  await client
    .json('POST', '/v1/baselines/import', {
      ...given,
      baselines: Array.isArray(baselines) ? baselines.filter((each) => !isOutdated(each)) : baselines,
    })
    .catch((error: unknown) => {
      throw new UserError(`${file}: ${messageOf(error)}`);
    });
}

/** Resolves to what was wrong with the file, if anything was. */
async function loadReplies(client: AdminClient, file: string): Promise<string | undefined> {
  let head: { target: unknown; state: unknown } | undefined;
  let [replies, characters, damaged] = [[] as unknown[], 0, 0];
  const send = async (): Promise<void> => {
    damaged += (await client.json<{ damaged: number }>('POST', '/v1/replies/import', { ...head, replies })).damaged;
    [replies, characters] = [[], 0];
  };
  for await (const line of createInterface(createReadStream(file))) {
    if (line.trim() === '') continue;
    const value = parseJson(line.trim());
    if (head) replies.push(value ?? null);
    else {
      const { siskin_replies: version, target, state } = objectOf(value);
      if (version !== 1) throw new UserError('it is not a file of replies that this release reads');
      head = { target, state };
    }
    characters += line.length;
    if (replies.length >= BATCH.replies || characters >= BATCH.characters) await send();
  }
  if (!head) throw new UserError('it is empty');
  await send();
  return damaged > 0 ? `${counted(damaged, 'damaged reply was', 'damaged replies were')} left out` : undefined;
}

/** Each file is replaced in one step, so a job that is killed leaves the last whole one. */
export async function saveCache(client: AdminClient, folder: string): Promise<void> {
  const baselines = await client.json<BaselineFile>('GET', '/v1/baselines/export');
  const replace = async (name: string, write: (file: string) => Promise<void>): Promise<void> => {
    await write(join(folder, `${name}.new`));
    await rename(join(folder, `${name}.new`), join(folder, name));
  };
  try {
    await mkdir(folder, { recursive: true });
    await replace(BASELINES, (file) => writeFile(file, `${JSON.stringify(baselines, null, '\t')}\n`));
    await replace(REPLIES, (file) => pipeline(replyLines(client), createWriteStream(file)));
  } catch (error) {
    throw new UserError(`cannot write the cache in ${folder}: ${messageOf(error)}`);
  }
}

async function* replyLines(client: AdminClient): AsyncGenerator<string> {
  for (let query = ''; ;) {
    const { target, state, replies, next } = await client.json<ReplyPage>('GET', `/v1/replies/export${query}`);
    if (query === '') yield `${JSON.stringify({ siskin_replies: 1, target, state })}\n`;
    for (const reply of replies) yield `${JSON.stringify(reply)}\n`;
    if (next === null) return;
    query = `?cursor=${encodeURIComponent(next)}`;
  }
}
