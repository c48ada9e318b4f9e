import { z } from 'zod';
import { UserError } from '../../../base/errors.js';
import { pathText } from '../../../base/json-path.js';
import { groupBy, messageOf } from '../../../base/values.js';
import { readText } from '../../../adapters/config/read-text.js';
import type { Visit } from './visits.js';

const MOST_MIB = 200;

const pairs = z.array(z.object({ name: z.string(), value: z.string().default('') })).default([]);

const entry = z.object({
  startedDateTime: z.string().default(''),
  time: z.number().nullish(),
  request: z.object({
    method: z.string(),
    url: z.string(),
    headers: pairs,
    postData: z.object({ mimeType: z.string().default(''), text: z.string().optional(), params: pairs }).nullish(),
  }),
  response: z.object({
    status: z.number(),
    headers: pairs,
    content: z
      .object({ mimeType: z.string().nullish(), text: z.string().nullish(), encoding: z.string().nullish() })
      .default({}),
  }),
  // Chromium's addition. Its times are in seconds.
  _webSocketMessages: z.array(z.object({ type: z.string(), time: z.number(), data: z.string() })).optional(),
});

const har = z.object({ log: z.object({ entries: z.array(entry) }) });

/** The requests in a browser's HTTP archive. */
export function readHar(file: string): Visit[] {
  let value: unknown;
  try {
    value = JSON.parse(readText(file, MOST_MIB));
  } catch (error) {
    // A JSON parser's message quotes the file, which holds credentials.
    throw new UserError(
      `${file}: ${error instanceof SyntaxError ? 'it is not JSON, as a HAR file is' : messageOf(error)}`,
    );
  }
  const { data, error } = har.safeParse(value);
  if (!data)
    throw new UserError(
      `${file} is not a HAR file: ${pathText((error.issues[0]?.path ?? []) as string[])} is missing or wrong`,
    );
  return data.log.entries.filter(({ request: { url } }) => /^(http|ws)s?:/.test(url) && URL.canParse(url)).map(visitOf);
}

function visitOf(
  { startedDateTime, time, request, response, _webSocketMessages: messages }: z.output<typeof entry>,
  index: number,
): Visit {
  // Times are whole milliseconds, and the file's order settles a tie.
  const at = (Date.parse(startedDateTime) || index) + index / 1e5;
  const byName = (list: z.output<typeof pairs>): [string, string[]][] =>
    [...groupBy(list, ({ name }) => name.toLowerCase())].map(([name, same]) => [
      name,
      same.flatMap(({ value }) => value.split('\n')),
    ]);
  const { mimeType = '', text, params = [] } = request.postData ?? {};
  const form = new URLSearchParams(params.map(({ name, value }): [string, string] => [name, value]));
  const { content } = response;
  const reply =
    content.encoding === 'base64' ? Buffer.from(content.text ?? '', 'base64').toString() : (content.text ?? '');
  const isAsset = /javascript|css|wasm|^(image|font|audio|video)\//.test(content.mimeType ?? '');
  return {
    at,
    endedAt: at + (time ?? 0),
    method: request.method.toUpperCase(),
    url: request.url.replace(/^ws/, 'http'),
    headers: {
      ...(mimeType && { 'content-type': mimeType }),
      ...Object.fromEntries(
        byName(request.headers).map(([name, values]) => [name, values.join(name === 'cookie' ? '; ' : ', ')]),
      ),
    },
    body: text || form.toString(),
    status: response.status,
    replyHeaders: { 'content-type': content.mimeType ?? undefined, ...Object.fromEntries(byName(response.headers)) },
    reply: isAsset ? '' : reply,
    ...(/^ws/.test(request.url) && {
      frames: (messages ?? []).map((each) => ({
        at: each.time < 1e11 ? each.time * 1000 : each.time,
        sent: each.type === 'send',
        text: each.data,
      })),
    }),
  };
}
