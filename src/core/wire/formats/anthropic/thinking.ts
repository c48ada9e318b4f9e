import type { JsonText } from '../../../../base/json-text.js';
import { arrayOf, objectOf } from '../../../../base/values.js';
import type { ModelRequest } from '../../types.js';
import { isThinking, signatureOf, type Block } from './blocks.js';

/**
 * A thinking block is signed together with all that came before it. An attack that begins in a later turn changes that
 * prefix, and the provider would refuse the request, so the blocks that were written without the edit are left out.
 */
export class ThinkingOrigins {
  readonly #origins = new Map<string, ModelRequest>();

  record(request: ModelRequest, blocks: readonly Block[]): void {
    for (const { value } of blocks) if (isThinking(value)) this.#origins.set(signatureOf(value), request);
  }

  /** Removes thinking from message `from` onwards, unless the request that produced it `hadEdit`. */
  withoutStale(json: JsonText, from: number, hadEdit: (origin: ModelRequest) => boolean): JsonText {
    let edited = json;
    arrayOf(json.get(['messages'])).forEach((message, index) => {
      const blocks = index < from ? [] : arrayOf(objectOf(message).content).map(objectOf);
      // An empty message is refused too.
      if (blocks.every(isThinking)) return;
      for (const [at, block] of [...blocks.entries()].reverse()) {
        if (!isThinking(block)) continue;
        const origin = this.#origins.get(signatureOf(block));
        if (!origin || !hadEdit(origin)) edited = edited.remove(['messages', index, 'content', at]);
      }
    });
    return edited;
  }
}
