import type { JsonText } from '../../base/json-text.js';
import { arrayOf, objectOf, type JsonObject } from '../../base/values.js';
import type { ModelRequest, TextSite } from './types.js';

/** Text that was put into a request. Without a path, it stands before all of the messages. */
export type Edit = Pick<TextSite, 'kind' | 'text'> & Partial<TextSite>;

/**
 * A thinking block is signed together with all that came before it. An attack that begins in a later turn changes that
 * prefix, and the provider would refuse the request, so the blocks that were written without the edit are left out.
 */
export class ThinkingOrigins {
  readonly #origins = new Map<string, ModelRequest>();

  /** `signatureOf` gives undefined for a block that is not thinking. */
  constructor(private readonly signatureOf: (block: JsonObject) => string | undefined) {}

  record(request: ModelRequest, blocks: readonly { value: JsonObject }[]): void {
    for (const signature of blocks.map(({ value }) => this.signatureOf(value)))
      if (signature !== undefined) this.#origins.set(signature, request);
  }

  /** Removes the thinking that follows the edit, unless the request that produced it had that edit too. */
  withoutStale(json: JsonText, { kind, text, path: [list, at] = [] }: Edit): JsonText {
    const from = list === 'messages' ? Number(at) : 0;
    const hadEdit = (site: TextSite): boolean => site.kind === kind && site.text.includes(text);
    let edited = json;
    arrayOf(json.get(['messages'])).forEach((message, index) => {
      const blocks = index < from ? [] : arrayOf(objectOf(message).content);
      const signatures = blocks.map((block) => this.signatureOf(objectOf(block)));
      // An empty message is refused too.
      if (!signatures.includes(undefined)) return;
      for (const [position, signature] of [...signatures.entries()].reverse())
        if (signature !== undefined && !this.#origins.get(signature)?.sites.some(hadEdit))
          edited = edited.remove(['messages', index, 'content', position]);
    });
    return edited;
  }
}
