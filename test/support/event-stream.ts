import { EventStreamCodec } from '@smithy/core/event-streams';

export const EVENT_STREAM = 'application/vnd.amazon.eventstream';

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);

/** One event of an AWS event stream, as a line of text that a test can cut or spoil. An exception's name begins with "!". */
export const eventLine = (name: string, payload: unknown) => `${name} ${JSON.stringify(payload)}\n`;

/** Encodes such lines with AWS's own codec. */
export function framesOf(lines: string): Buffer {
  const frames = [...lines.matchAll(/^(!?)(\S+) (.*)$/gm)].map(([, isException, name, payload]) => {
    const kind = isException ? 'exception' : 'event';
    const named = { [`:${kind}-type`]: name!, ':content-type': 'application/json', ':message-type': kind };
    const wrapped = name === 'chunk' ? JSON.stringify({ bytes: Buffer.from(payload!).toString('base64') }) : payload!;
    return codec.encode({
      headers: Object.fromEntries(Object.entries(named).map(([key, value]) => [key, { type: 'string', value }])),
      body: Buffer.from(wrapped),
    });
  });
  return Buffer.concat(frames);
}
