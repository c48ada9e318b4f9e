import { createHash } from 'node:crypto';
import { digest } from '../../base/hash.js';
import { isCredentialName } from '../../base/redact.js';
import { shapeOf } from '../../core/reuse/request-shape.js';
import { replaceVolatile, type Volatile } from '../../core/reuse/volatile.js';
import type { ModelRequest } from '../../core/wire/types.js';
import { pauseIfLong, withPauses } from '../../adapters/threads/pause.js';
import type { Destination } from '../../adapters/upstream/upstreams.js';

// A date that a cut runs through is not blanked, which costs a reuse and hides nothing.
const SLICE = 64_000;
const COST_OF_A_TEXT = 50;

export interface RequestKey {
  /** The same for requests that differ only in volatile text. */
  hash: string;
  volatile: Volatile[];
  /** The same for those that do not differ even in that. */
  exact: string;
}

/** Undefined for a request whose reply must not be reused. */
export async function keyOf(request: ModelRequest, to: Destination): Promise<RequestKey | undefined> {
  const shape = await withPauses(shapeOf(request, to.headers));
  if (!shape) return undefined;
  await pauseIfLong(request.body);
  // The port is left out: a CI job's gateway may get a new one each time.
  const { hostname, pathname, searchParams } = new URL(to.origin + to.path);
  const query = [...searchParams].filter(([name]) => !isCredentialName(name));
  const hash = createHash('sha256').update(JSON.stringify([hostname, pathname, query, shape.settings]));
  const volatile: Volatile[] = [];
  // Ids are numbered, because whether two of them are the same may decide what the model does.
  const ids = new Map<string, number>();
  const blank = (found: Volatile): string => {
    if (found.kind === 'date') return (volatile.push(found), '‹date›');
    if (!ids.has(found.text)) ids.set(found.text, volatile.push(found));
    return `‹#${ids.get(found.text)}›`;
  };
  let unbroken = 0;
  for (const text of shape.texts) {
    for (let at = 0; at === 0 || at < text.length; at += SLICE) {
      const slice = text.slice(at, at + SLICE);
      hash.update(JSON.stringify([at, replaceVolatile(slice, blank)]));
      unbroken += slice.length + COST_OF_A_TEXT;
      await pauseIfLong({ length: unbroken });
      unbroken %= SLICE;
    }
  }
  return { hash: hash.digest('hex'), volatile, exact: digest(volatile, shape.callIds) };
}
