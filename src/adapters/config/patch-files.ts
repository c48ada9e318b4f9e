import { resolve } from 'node:path';
import { messageOf } from '../../base/values.js';
import type { FileValue } from './document.js';
import { readText } from './read-text.js';
import type { PatchConfig } from './sections/patches.js';

/** Turns each patch's `system.file` into its `system.replace`. */
export function readPatchFiles(fileValue: FileValue, patches: Record<string, PatchConfig>, directory: string): void {
  for (const [name, patch] of Object.entries(patches)) {
    const { file, ...system } = patch.system ?? {};
    if (file === undefined) continue;
    try {
      const replace = readText(resolve(directory, file)).replace(/\r\n?/g, '\n');
      if (replace.trim() === '') throw new Error('it is empty');
      if (replace.includes('\0')) throw new Error('it is not UTF-8 text; save it as UTF-8');
      patch.system = { ...system, replace };
    } catch (error) {
      fileValue.report(['patches', name, 'system', 'file'], `${file}: ${messageOf(error)}`);
    }
  }
}
