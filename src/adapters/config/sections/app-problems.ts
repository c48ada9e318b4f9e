import { distance } from 'fastest-levenshtein';
import { stringsIn } from '../../../base/json-text.js';
import { nearest } from '../../../base/schema.js';
import { placeholdersOf } from '../../../base/template.js';
import { isObject, parseJson, textOf } from '../../../base/values.js';
import { isJsonText, isSocketUrl } from './app-requests.js';
import type { AppConfig } from './app.js';

export type Report = (path: (string | number)[], message: string) => void;

const WAYS = ['url', 'command', 'module'] as const;
type Way = (typeof WAYS)[number];

const KEYS_OF: Record<Way, string[]> = {
  url: ['preset', 'method', 'headers', 'body', 'setup', 'teardown', 'login_when', 'poll', 'socket'],
  command: ['cwd', 'env', 'stdin', 'fresh_copy'],
  module: [],
};

export const OF_EVERY_TURN = ['input', 'messages', 'conversation', 'turn', 'previous_turn'];

/** Checks the section as it was written: one way in, and no key of another. */
export function checkWay(given: Record<string, unknown>, report: Report): void {
  const [way, second] = WAYS.filter((each) => given[each] !== undefined);
  if (!way) return report(['url'], 'is required, unless command or module stands in its place');
  if (second) return report([second], `stands in place of ${way}; keep one of the two`);
  for (const other of WAYS.filter((each) => each !== way))
    for (const key of KEYS_OF[other].filter((each) => given[each] !== undefined))
      report([key], `is for app.${other} alone`);
}

/** Checks the section with its defaults and preset filled in. */
export function checkApp(app: AppConfig, report: Report): void {
  if (!textOf(app.message).includes('{text}')) report(['message'], 'must hold "{text}", in quotes');
  if (app.command) checkCommand(app, report);
  else if (app.url) checkEndpoint(app, report);
  else if (app.later) report(['later'], 'is for app.url and app.command');
}

const sendsTask = (...templates: unknown[]): boolean => /\{(input|messages)\}/.test(textOf(templates));
const TASK_UNSENT = 'must hold "{input}" or "{messages}", in quotes, or the task would never be sent';

function checkCommand({ command, stdin, later, env, fresh_copy: copies, cwd }: AppConfig, report: Report): void {
  for (const [path, words] of [
    [['command'], command],
    [['later', 'command'], later?.command],
  ] as const) {
    if (!words) continue;
    if (!sendsTask(words, stdin)) report([...path], `${TASK_UNSENT}; or set stdin: "{input}"`);
    if (sendsTask(words[0])) report([...path, 0], 'is the program, which the text of a task must not choose');
  }
  if (sendsTask(env)) report(['env'], 'cannot carry the task; use an argument or stdin');
  if (later && (later.url ?? later.method ?? later.body) !== undefined) report(['later'], 'takes command alone here');
  if (copies && !cwd) report(['fresh_copy'], 'needs cwd, the folder to copy');
}

function checkEndpoint(app: AppConfig, report: Report): void {
  const { url, headers, body, setup, later, poll, socket, reply } = app;
  if (!sendsTask(url, body, headers)) report(['body'], TASK_UNSENT);
  if (later && !sendsTask(later.url ?? url, later.body ?? body, headers)) report(['later', 'body'], TASK_UNSENT);
  if (later?.command) report(['later', 'command'], 'is for app.command alone');
  if (socket && poll) report(['poll'], 'cannot be used with a socket, which brings the reply itself');
  if (socket && !isSocketUrl(url) && !socket.url) report(['socket', 'url'], 'is required where app.url is HTTP');
  if (socket?.url && isSocketUrl(url)) report(['socket', 'url'], 'is not needed: app.url is the socket');
  if (socket && typeof reply !== 'string' && !reply.until)
    report(['reply', 'until'], 'is required, as a socket stays open: name the event that ends a reply');
  if (!socket && typeof reply !== 'string' && !reply.stream)
    report(['reply', 'stream'], 'is required: use one of sse, ndjson');
  if (socket?.protocol === 'socket.io') {
    const isEvent = (message: unknown): boolean => Array.isArray(message) && typeof message[0] === 'string';
    const wanted = "is a list for Socket.IO: the event's name, then its arguments";
    if (isSocketUrl(url) && !isEvent(body)) report(['body'], wanted);
    socket.send.forEach((message, index) => isEvent(message) || report(['socket', 'send', index], wanted));
  }

  const captured = [app, ...setup].flatMap(({ capture }) => Object.keys(capture));
  const known = [...OF_EVERY_TURN, ...captured, ...(socket?.protocol === 'socket.io' ? ['socket'] : [])];
  checkBody(app, known, report);
  const templates: [string[], string | undefined][] = [
    [['url'], url],
    [['headers'], Object.values(headers).join('\n')],
    [['poll', 'url'], poll?.url],
    [['later', 'url'], later?.url],
    [['socket', 'url'], socket?.url],
    [['socket', 'only'], socket?.only],
  ];
  for (const [path, text = ''] of templates)
    for (const name of placeholdersOf(text).filter((each) => !known.includes(each)))
      report(path, `no setup request captures {${name}}${nearest(name, known)}`);
}

function checkBody({ body, headers }: AppConfig, known: string[], report: Report): void {
  const type = Object.entries(headers).find(([name]) => /^content-type$/i.test(name))?.[1] ?? 'json';
  if (/^multipart\/form-data/i.test(type) && !isObject(body) && !/boundary=/i.test(type))
    report(['body'], "must be a map of the form's fields, such as {question: '{input}'}");
  if (typeof body === 'string' && /json/i.test(type) && isJsonText(body) && parseJson(body) === undefined)
    report(['body'], 'is not JSON; put quotes around each placeholder, as in {"message": "{input}"}');
  // A body may hold braces of its own, as GraphQL does, so only a value that is all but a known name is a slip.
  for (const { text, path } of stringsIn(body)) {
    const name = /^\{(\w{5,40})\}$/.exec(text)?.[1];
    if (name && !known.includes(name) && known.some((each) => distance(name.toLowerCase(), each.toLowerCase()) <= 1))
      report(['body', ...path], `no setup request captures {${name}}${nearest(name, known)}`);
  }
}
