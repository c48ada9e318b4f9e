import type { Steps } from '../../../../base/steps.js';
import { JsonText } from '../../../../base/json-text.js';
import { objectOf, parseJson } from '../../../../base/values.js';
import { faultOf } from '../../../fault/fault.js';
import { readSse, SSE_TYPE, writeSse } from '../../sse.js';
import { troubleOf, unreadable, type Trouble } from '../../trouble.js';
import type { RenderedText } from '../../text-bodies.js';

/** A reply is one chunk, a JSON array of chunks, or an event for each. */
export type Framing = 'whole' | 'array' | 'sse';

export function* readChunks(body: string): Steps<{ framing: Framing; chunks: string[]; troubles: Trouble[] }> {
  const parsed = parseJson(body);
  if (Array.isArray(parsed)) return { framing: 'array', chunks: new JsonText(body).rawItems([]), troubles: [] };
  if (parsed !== undefined) return { framing: 'whole', chunks: [body], troubles: [] };
  if (body.trimStart().startsWith('[')) {
    // The text is read as far as it goes, so a call that did arrive is still scored.
    const arrived = new JsonText(body).rawItems([]).filter((chunk) => parseJson(chunk) !== undefined);
    const failure = faultOf('provider_cut_short', 'the stream was cut short or is not JSON');
    return { framing: 'array', chunks: arrived, troubles: [{ failure }] };
  }
  const { events, strayLines } = yield* readSse(body);
  // An error in mid-stream comes as bare JSON.
  const stray = strayLines.join('\n');
  const { error } = objectOf(parseJson(stray));
  return {
    framing: 'sse',
    chunks: events.map(({ data }) => data).filter((data) => data !== ''),
    troubles: stray === '' ? [] : [...(error ? [troubleOf(error, 200)] : []), unreadable(stray)],
  };
}

export function writeChunks(framing: Framing, chunks: readonly string[]): RenderedText {
  if (framing === 'sse') return { contentType: SSE_TYPE, body: writeSse(chunks.map((data) => ({ data }))) };
  return { contentType: 'application/json', body: framing === 'array' ? `[${chunks.join(',\n')}]` : chunks.join('') };
}
