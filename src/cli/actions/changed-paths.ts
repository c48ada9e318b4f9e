import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { UserError } from '../../base/errors.js';
import { messageOf } from '../../base/values.js';

/**
 * The tracked paths in which the working tree differs from `ref`, from the top of the repository. It compares the two
 * trees and needs no merge base, so a shallow clone will do. A rename gives both its paths.
 */
export async function changedPaths(ref: string): Promise<string[]> {
  const git = async (...args: string[]): Promise<string> =>
    (await promisify(execFile)('git', args, { maxBuffer: Infinity })).stdout;
  try {
    const commit = await git('rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`);
    const paths = await git('diff', '--name-only', '-z', '--no-renames', '--no-relative', commit.trim(), '--');
    return paths.split('\0').filter(Boolean);
  } catch (error) {
    const { code, stderr = '' } = error as { code?: unknown; stderr?: string };
    if (code === 'ENOENT') throw new UserError('--changed-from needs git, which is not installed; use --changed');
    const cause = stderr.trim().split('\n')[0] || messageOf(error);
    throw new UserError(`--changed-from: git cannot read "${ref}" (${cause}); a shallow clone must fetch it first`);
  }
}
