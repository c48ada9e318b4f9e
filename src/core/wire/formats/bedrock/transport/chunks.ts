// InvokeModel streams each of Anthropic's events as base64, in a frame of its own.
import { flatMapInSteps, mapInSteps, type Steps } from '../../../../../base/steps.js';
import { isObject, objectOf, parseJson, stringOf } from '../../../../../base/values.js';
import type { SseEvent } from '../../../sse.js';
import { textIn } from '../../../text-bodies.js';
import { unreadable, type Trouble } from '../../../trouble.js';
import type { RenderedReply } from '../../../types.js';
import { errorOf } from './errors.js';
import { readFrames, writeFrames, type Frame } from './frames.js';

// No event of Anthropic's has this member, which lets an exception be written back as one.
const FROM_EXCEPTION = 'siskin_exception';

export function* readChunks(body: Buffer): Steps<{ events: SseEvent[]; troubles: Trouble[] }> {
  const { frames, troubles } = yield* readFrames(body);
  const events = yield* flatMapInSteps(frames, (frame): SseEvent[] => {
    if (frame.isException)
      return [{ data: JSON.stringify({ type: 'error', error: errorOf(frame), [FROM_EXCEPTION]: true }) }];
    if (frame.type !== 'chunk') return [];
    const data = textIn(Buffer.from(stringOf(objectOf(parseJson(frame.data)).bytes), 'base64'));
    // In JSON a line break can only be white space.
    if (isObject(parseJson(data))) return [{ data: data.replace(/[\r\n]/g, ' ') }];
    troubles.push(unreadable(data || frame.data));
    return [];
  });
  return { events, troubles };
}

export function* writeChunks(events: readonly SseEvent[]): Steps<RenderedReply> {
  return yield* writeFrames(yield* mapInSteps(events, frameOf));
}

function frameOf({ data }: SseEvent): Frame {
  const { error, [FROM_EXCEPTION]: isException } = objectOf(parseJson(data));
  if (!isException) return { type: 'chunk', data: JSON.stringify({ bytes: Buffer.from(data).toString('base64') }) };
  const { type, message } = objectOf(error);
  return { type: stringOf(type), data: JSON.stringify({ message }), isException: true };
}
