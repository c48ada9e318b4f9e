import { createHash, randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import { cp, mkdir, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';

const uuidOf = (key: string): string =>
  createHash('sha256')
    .update(key)
    .digest('hex')
    .replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');

/**
 * Makes a conversation's temporary folder. An agent shows its model the path, and the model repeats it in calls, so a
 * stored reply fits only if a trial has the same path in every run. It is a UUID, which comparisons of prompts ignore.
 */
export async function makeFolder(key: string): Promise<string> {
  const root = await realpath(tmpdir());
  const make = async (id: string): Promise<string> => {
    const path = join(root, `siskin-${id}`);
    await mkdir(path, { mode: 0o700 });
    return path;
  };
  // Whatever is already there is another's, or another run's.
  return make(uuidOf(key)).catch(() => make(randomUUID()));
}

/** Gives the path of the copy. Relative links stay so, or they would lead back to the original. */
export async function copyInto(folder: string, original: string): Promise<string> {
  const copy = join(folder, basename(original) || 'work');
  await cp(await realpath(original), copy, {
    recursive: true,
    verbatimSymlinks: true,
    preserveTimestamps: true,
    mode: constants.COPYFILE_FICLONE,
  });
  return copy;
}

export const removeFolder = (folder: string): Promise<void> =>
  rm(folder, { recursive: true, force: true, maxRetries: 3 });
