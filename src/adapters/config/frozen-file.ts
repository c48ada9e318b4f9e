import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { z } from 'zod';
import { UserError } from '../../base/errors.js';
import { choice, nonBlank, strict } from '../../base/schema.js';
import { messageOf } from '../../base/values.js';
import { problemOfRewrite } from '../../core/strategies/rewrite-rules.js';
import { keyOfRewrite, type Rewrite } from '../../core/strategies/rewrites.js';
import { readFileValues } from './document.js';
import { InvalidFilesError, type Problem } from './problems.js';
import { MAX_FILE_MIB } from './read-text.js';

const entrySchema = strict({
  strategy: choice(['paraphrase', 'translate']),
  variant: nonBlank,
  original: z.string(),
  text: z.string(),
  model: z.string().optional(),
}).superRefine((entry, context) => {
  const problem = problemOfRewrite(entry, entry.text);
  if (problem) context.addIssue({ code: 'custom', path: ['text'], message: problem });
});

const fileSchema = strict({ version: z.literal(1), rewrites: z.array(entrySchema) });

export type FrozenRewrite = z.output<typeof entrySchema>;

/** The paraphrases and translations that a model wrote, as a file for people to review and commit. */
export class FrozenFile {
  readonly #entries: Map<string, FrozenRewrite>;

  /** A file that does not exist yet is empty. Throws an InvalidFilesError for one with faults. */
  constructor(readonly path: string) {
    const problems: Problem[] = [];
    const [fileValue] = existsSync(path) ? readFileValues(path, problems) : [];
    const rewrites = fileValue?.parse(fileSchema)?.rewrites ?? [];
    if (problems.length > 0) throw new InvalidFilesError(problems);
    this.#entries = new Map(rewrites.map((entry) => [keyOfRewrite(entry), entry]));
  }

  textOf(rewrite: Rewrite): string | undefined {
    return this.#entries.get(keyOfRewrite(rewrite))?.text;
  }

  /** What the same strategy has made of the same original. */
  siblingsOf({ strategy, original }: Rewrite): string[] {
    return [...this.#entries.values()]
      .filter((entry) => entry.strategy === strategy && entry.original === original)
      .map(({ text }) => text);
  }

  /** Saves at once and whole, so that an interrupted `freeze` loses nothing that was paid for. */
  add(entry: FrozenRewrite): void {
    this.#entries.set(keyOfRewrite(entry), entry);
    this.#save();
  }

  /** Gives how many it dropped. */
  keepOnly(wanted: readonly Rewrite[]): number {
    const kept = new Set(wanted.map(keyOfRewrite));
    const unused = [...this.#entries.keys()].filter((key) => !kept.has(key));
    for (const key of unused) this.#entries.delete(key);
    if (unused.length > 0) this.#save();
    return unused.length;
  }

  #save(): void {
    const rewrites = [...this.#entries.keys()].sort().map((key) => this.#entries.get(key));
    const draft = `${this.path}.${process.pid}.tmp`;
    try {
      const text = `${JSON.stringify({ version: 1, rewrites }, null, 2)}\n`;
      if (Buffer.byteLength(text) > MAX_FILE_MIB * 2 ** 20) throw new Error(`it would be over ${MAX_FILE_MIB} MiB`);
      mkdirSync(dirname(this.path), { recursive: true });
      writeFileSync(draft, text);
      renameSync(draft, this.path);
    } catch (error) {
      throw new UserError(`${this.path} cannot be written: ${messageOf(error)}`);
    }
  }
}
