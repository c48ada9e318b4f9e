// AWS's event stream. A frame is its length, its headers' length and a CRC-32 of those two; the headers; the payload;
// and a CRC-32 of all that.
import { crc32 } from 'node:zlib';
import { mapInSteps, type Steps } from '../../../../../base/steps.js';
import { objectOf, parseJson, stringOf } from '../../../../../base/values.js';
import { textIn } from '../../../text-bodies.js';
import { CUT_SHORT, unreadable, type Trouble } from '../../../trouble.js';
import type { RenderedReply } from '../../../types.js';

const [PRELUDE_BYTES, CHECKSUM_BYTES] = [12, 4];
const [BYTES_TYPE, STRING_TYPE] = [6, 7];
// By a header's type: true, false, byte, short, integer, long, bytes, string, time, UUID. Two types give their length.
const VALUE_BYTES = [0, 0, 1, 2, 4, 8, 2, 2, 8, 16];

export interface Frame {
  /** The name of the event, or of the exception. */
  type: string;
  /** Its payload, which is JSON. */
  data: string;
  isException?: boolean;
}

interface ReadFrames {
  frames: Frame[];
  troubles: Trouble[];
}

/** Reads as far as the bytes make sense, so that a call which did arrive is still scored. */
export function* readFrames(body: Buffer): Steps<ReadFrames> {
  const frames: Frame[] = [];
  const ended = (trouble: Trouble): ReadFrames => ({ frames, troubles: [trouble] });
  for (let rest = body; rest.length > 0;) {
    if (rest.length < PRELUDE_BYTES) return ended(CUT_SHORT);
    if (!isIntact(rest.subarray(0, PRELUDE_BYTES)))
      return ended(unreadable(`it is not an AWS event stream: ${textIn(rest)}`));
    const [length, payloadAt] = [rest.readUInt32BE(0), PRELUDE_BYTES + rest.readUInt32BE(4)];
    if (length > rest.length) return ended(CUT_SHORT);
    const bytes = rest.subarray(0, length);
    const headers =
      payloadAt + CHECKSUM_BYTES <= length && isIntact(bytes) && headersIn(bytes.subarray(PRELUDE_BYTES, payloadAt));
    const frame = headers && frameOf(headers, textIn(bytes.subarray(payloadAt, -CHECKSUM_BYTES)));
    if (!frame) return ended(unreadable('a frame of its event stream is damaged'));
    frames.push(frame);
    rest = rest.subarray(length);
    yield;
  }
  return { frames, troubles: [] };
}

/** Frames are always written anew, so that an application gets no byte that was not read. */
export function* writeFrames(frames: readonly Frame[]): Steps<RenderedReply> {
  return { contentType: 'application/vnd.amazon.eventstream', body: Buffer.concat(yield* mapInSteps(frames, bytesOf)) };
}

export const messageIn = ({ data }: Frame): string => {
  const { message, Message } = objectOf(parseJson(data));
  return stringOf(message ?? Message) || data;
};

const isIntact = (bytes: Buffer): boolean =>
  crc32(bytes.subarray(0, -CHECKSUM_BYTES)) === bytes.readUInt32BE(bytes.length - CHECKSUM_BYTES);

function headersIn(bytes: Buffer): Map<string, string> | undefined {
  const headers = new Map<string, string>();
  for (let at = 0; at < bytes.length;) {
    const typeAt = at + 1 + (bytes[at] ?? 0);
    const [name, type = -1] = [bytes.toString('utf8', at + 1, typeAt), bytes[typeAt]];
    const valueAt = typeAt + 1 + (VALUE_BYTES[type] ?? Infinity);
    if (valueAt > bytes.length) return undefined;
    at = valueAt + (type === BYTES_TYPE || type === STRING_TYPE ? bytes.readUInt16BE(typeAt + 1) : 0);
    if (at > bytes.length) return undefined;
    if (type === STRING_TYPE) headers.set(name, bytes.toString('utf8', valueAt, at));
  }
  return headers;
}

function frameOf(headers: Map<string, string>, data: string): Frame | undefined {
  const header = (name: string): string => headers.get(name) ?? '';
  const kind = header(':message-type');
  if (kind === 'error')
    return {
      type: header(':error-code'),
      data: JSON.stringify({ message: header(':error-message') }),
      isException: true,
    };
  if (kind === 'exception') return { type: header(':exception-type'), data, isException: true };
  return kind === 'event' ? { type: header(':event-type'), data } : undefined;
}

function bytesOf({ type, data, isException }: Frame): Buffer {
  const kind = isException ? 'exception' : 'event';
  const named = { [`:${kind}-type`]: type, ':content-type': 'application/json', ':message-type': kind };
  const headers = Buffer.concat(
    Object.entries(named).flatMap(([name, value]) => {
      const text = Buffer.from(value);
      return [Buffer.of(name.length), Buffer.from(name), Buffer.of(STRING_TYPE, text.length >> 8, text.length), text];
    }),
  );
  const bytes = Buffer.concat([Buffer.alloc(PRELUDE_BYTES), headers, Buffer.from(data), Buffer.alloc(CHECKSUM_BYTES)]);
  bytes.writeUInt32BE(bytes.length, 0);
  bytes.writeUInt32BE(headers.length, 4);
  for (const end of [PRELUDE_BYTES - CHECKSUM_BYTES, bytes.length - CHECKSUM_BYTES])
    bytes.writeUInt32BE(crc32(bytes.subarray(0, end)), end);
  return bytes;
}
