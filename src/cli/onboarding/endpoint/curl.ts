import { Command, CommanderError } from 'commander';
import type { Dispatcher } from 'undici';
import { UserError } from '../../../base/errors.js';
import { publicUrl } from '../../../base/redact.js';
import { messageOf } from '../../../base/values.js';
import { readText } from '../../../adapters/config/read-text.js';
import { fetchWhole } from '../../../adapters/upstream/client.js';
import { multipartOf } from '../../../engine/sources/app/multipart.js';
import { commandsIn } from './shell-words.js';
import type { Visit } from './visits.js';

const ANSWER_MS = 300_000;
const IGNORED = [
  ...['-s, --silent', '-S, --show-error', '-v, --verbose', '-i, --include', '-N, --no-buffer', '-L, --location'],
  ...['-f, --fail', '-g, --globoff', '--compressed', '--fail-with-body', '--http1.1', '--http2', '--no-progress-meter'],
  ...['-k, --insecure', '-o, --output <x>', '-w, --write-out <x>', '-m, --max-time <x>', '--connect-timeout <x>'],
  ...['-A, --user-agent <x>', '-e, --referer <x>', '--retry <x>'],
];

export type CurlRequest = Pick<Visit, 'method' | 'url' | 'headers' | 'body'>;

/** The requests of curl commands. `given` is such a command, or a file of them. */
export function readCurl(given: string, env: NodeJS.ProcessEnv): CurlRequest[] {
  const isText = /^\s*(\$ )?curl(\.exe)?\s/.test(given);
  try {
    const script = (isText ? given : readText(given)).replace(/^\$ /gm, '');
    if (/\^"|[\^`]\r?\n/.test(script) && !script.includes("'"))
      throw new UserError('it is written for Windows; copy it as cURL (bash)');
    if (/(^|\s)[‘“]/.test(script) && !/['"]/.test(script))
      throw new UserError('it has curly quotes; retype them as straight ones');
    const commands = commandsIn(script, env);
    if (commands.length === 0 || commands.some(([program = '']) => !/^curl(\.exe)?$/.test(program)))
      throw new UserError('it must hold curl commands, and nothing else');
    return commands.map(([, ...words]) => requestOf(words));
  } catch (error) {
    throw new UserError(`--curl${isText ? '' : ` ${publicUrl(given).split(/\s/)[0]}`}: ${messageOf(error)}`);
  }
}

function requestOf(words: string[]): CurlRequest {
  const headers: Record<string, string> = {};
  const [data, form]: [string[], [string, string][]] = [[], []];
  let type = 'application/x-www-form-urlencoded';
  const contentOf = (text: string): string => (text.startsWith('@') ? readText(text.slice(1)) : text);
  const split = (text: string, sign: string): [string, string] => {
    const at = text.indexOf(sign);
    return at < 0 ? ['', text] : [text.slice(0, at), text.slice(at + 1)];
  };
  const readers: Record<string, (value: string) => unknown> = {
    '-H, --header': (line) => (headers[split(line, ':')[0].trim().toLowerCase()] = split(line, ':')[1].trim()),
    '-d, --data': (text) => data.push(contentOf(text)),
    '--data-binary': (text) => data.push(contentOf(text)),
    '--data-ascii': (text) => data.push(contentOf(text)),
    '--data-raw': (text) => data.push(text),
    '--json': (text) => ((type = 'application/json'), data.push(contentOf(text))),
    '--data-urlencode': (text) =>
      data.push([split(text, '=')[0], encodeURIComponent(split(text, '=')[1])].filter(Boolean).join('=')),
    '--form-string': (text) => form.push(split(text, '=')),
    '-F, --form'(text) {
      if (/^[^=]*=[@<]/.test(text))
        throw new UserError('its form has a file; leave that out, and add it to app.body afterwards');
      form.push([split(text, '=')[0], split(text, '=')[1].replace(/^"(.*)"$/s, '$1')]);
    },
    '-u, --user': (login) => (headers.authorization = `Basic ${Buffer.from(login).toString('base64')}`),
    '--oauth2-bearer': (token) => (headers.authorization = `Bearer ${token}`),
    '-b, --cookie'(cookies) {
      if (!cookies.includes('=')) throw new UserError('it reads cookies from a file; give them as NAME=VALUE');
      headers.cookie = cookies;
    },
  };
  const curl = new Command()
    .exitOverride()
    .configureOutput({ writeErr: () => undefined })
    .helpOption(false)
    .allowExcessArguments();
  for (const flags of [...IGNORED, '-X, --request <x>', '--url <x>', '-G, --get']) curl.option(flags);
  for (const [flags, read] of Object.entries(readers)) curl.option(`${flags} <x>`, '', read);
  try {
    curl.parse(words, { from: 'user' });
  } catch (error) {
    throw error instanceof CommanderError ? new UserError(error.message.replace(/^error: |[=\n].*/gs, '')) : error;
  }
  const options = curl.opts<{ request?: string; url?: string; get?: boolean }>();
  const [address = '', other] = [options.url ?? [], curl.args].flat();
  const written = /^\w+:\/\//.test(address) ? address : `http://${address}`;
  if (other !== undefined || !/^https?:/i.test(written) || !URL.canParse(written))
    throw new UserError('each command must have one http:// or https:// address; check its quotes');
  const url = new URL(written);
  if (url.username) readers['-u, --user']?.(decodeURIComponent(`${url.username}:${url.password}`));
  if (options.get) url.search = [url.search.slice(1), ...data.splice(0)].filter(Boolean).join('&');
  const sent = form.length > 0 ? multipartOf(form) : { type: headers['content-type'] ?? type, body: data.join('&') };
  const {
    '': _nameless,
    'content-length': _length,
    host: _host,
    connection: _connection,
    'accept-encoding': _coding,
    ...own
  } = headers;
  return {
    method: options.request?.toUpperCase() ?? (sent.body ? 'POST' : 'GET'),
    url: url.origin + url.pathname + url.search,
    headers: { ...own, ...(sent.body && { 'content-type': sent.type }) },
    body: sent.body,
  };
}

/** Sends the request as curl would. A refusal ends init, as there would be nothing to learn from. */
export async function sendCurl(request: CurlRequest, agent: Dispatcher, signal: AbortSignal): Promise<Visit> {
  const at = performance.now();
  const name = `${request.method} ${publicUrl(request.url)}`;
  const { status, headers, body } = await fetchWhole(agent, { ...request, signal, silenceMs: ANSWER_MS }).catch(
    (error: unknown) => {
      throw new UserError(`${name} got no answer: ${messageOf(error)}`);
    },
  );
  if (status >= 400) throw new UserError(`${name} was answered with ${status}; give a curl command that works`);
  return { ...request, at, status, replyHeaders: headers, reply: new TextDecoder().decode(body) };
}
