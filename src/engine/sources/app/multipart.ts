import { randomUUID } from 'node:crypto';
import { isObject, textOf, type JsonObject } from '../../../base/values.js';

/** As a browser writes a name. */
const quoted = (name: string): string => `"${name.replace(/["\r\n]/g, encodeURIComponent)}"`;

/** A form's body. A value of the shape `{filename, content, type}` is a file. `FormData` would change line ends. */
export function multipartOf(fields: readonly [string, unknown][]): { type: string; body: string } {
  const boundary = `siskin-${randomUUID()}`;
  const parts = fields.map(([name, value]) => {
    const file = isObject(value) && typeof value.filename === 'string' && 'content' in value ? value : undefined;
    const head = `content-disposition: form-data; name=${quoted(name)}${file ? fileHead(file) : ''}`;
    return `--${boundary}\r\n${head}\r\n\r\n${textOf(file ? file.content : value)}\r\n`;
  });
  return { type: `multipart/form-data; boundary=${boundary}`, body: `${parts.join('')}--${boundary}--\r\n` };
}

const fileHead = ({ filename, type = 'text/plain' }: JsonObject): string =>
  `; filename=${quoted(textOf(filename))}\r\ncontent-type: ${textOf(type).replace(/[\r\n]/g, '')}`;
