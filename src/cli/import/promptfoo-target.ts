import { mapStrings } from '../../base/template.js';
import { arrayOf, clip, isObject, objectOf, parseJson, stringOf, textOf, type JsonObject } from '../../base/values.js';
import type { ImportNote } from '../../core/corpus/promptfoo.js';
import { isSecretField } from '../../base/redact.js';
import type { Variables } from '../onboarding/variables.js';

const PROXY = 'http://127.0.0.1:8787';
const EXPRESSION = /\{\{([^{}]*)\}\}/g;
const READ_KEYS = [
  ...['url', 'method', 'headers', 'body', 'queryParams', 'request', 'useHttps', 'multipart', 'messageTemplate'],
  ...['transformResponse', 'responseParser', 'transformRequest', 'sessionParser', 'sessionSource', 'auth'],
  ...['stateful', 'timeoutMs'],
];

export interface TargetContext {
  variables: Variables;
  /** The variables that every test sets. */
  vars: JsonObject;
  /** The variable that takes the attack, where the file names one. */
  injectVar: string;
  /** The first of the file's prompts, which `{{prompt}}` stands for. */
  prompt: unknown;
  notes: ImportNote[];
}

export interface ImportedTarget {
  app?: JsonObject | undefined;
  upstream?: string;
}

/** The `app` section for a promptfoo target. Its JavaScript is never run: only plain paths are read. */
export function appOfTarget(id: string, config: JsonObject, context: TargetContext): ImportedTarget {
  const [, provider, model] = /^(openai|anthropic):(?:(?:chat|messages):)?([^:]+)$/.exec(id) ?? [];
  if (provider && model) return bareModel(provider, model, config, context);
  if (/^(https?|wss?|websocket)(:|$)|^\{\{/.test(id)) return { app: endpoint(id, config, context) };
  if (id.startsWith('exec:') && !/["'\\$|&;<>]/.test(id))
    return { app: { command: [...id.slice('exec:'.length).trim().split(/\s+/), promptText(context)] } };
  const why = /^(file|python|exec|golang|ruby):|\.(py|[cm]?[jt]s)$/.test(id)
    ? "it is code for promptfoo's own interface; wrap it as app.module or app.command"
    : 'it is no endpoint that Siskin can call; describe your application under app, or let siskin init do so';
  context.notes.push({ kind: 'left_out', what: `target ${clip(id, 80)}`, why });
  return {};
}

/** With no application in between, Siskin sends the prompt to its own proxy. */
function bareModel(provider: string, model: string, config: JsonObject, context: TargetContext): ImportedTarget {
  const { apiBaseUrl, apiKey, apiKeyEnvar, ...options } = config;
  const { variables, prompt, notes } = context;
  const key =
    typeof apiKey === 'string'
      ? rendered(apiKey, context)
      : variables.reference(/^\w+$/.exec(stringOf(apiKeyEnvar))?.[0] ?? `${provider.toUpperCase()}_API_KEY`);
  const messages = Array.isArray(prompt)
    ? mapStrings(prompt, (text) => rendered(text, context, true))
    : [{ role: 'user', content: promptText(context) }];
  const sent = ['temperature', 'top_p', 'max_tokens', 'max_completion_tokens', 'tools', 'tool_choice', 'seed'];
  const kept = Object.entries(options).filter(([name, value]) => sent.includes(name) && !/^file:/.test(textOf(value)));
  for (const name of Object.keys(options).filter((each) => !kept.some(([other]) => other === each)))
    notes.push({ kind: 'left_out', what: `target config.${name}`, why: 'add it to app.body if the provider takes it' });
  notes.push({
    kind: 'changed',
    what: `target ${provider}:${model}`,
    why: "it is a bare model, so app.url is Siskin's own proxy; use siskin serve and siskin gate",
  });
  const body = { model, messages, ...Object.fromEntries(kept) };
  const base = stringOf(apiBaseUrl).replace(/\/$/, '');
  const upstream = base ? rendered(base, context) : `https://api.${provider}.com`;
  if (provider === 'openai') {
    const url = `${PROXY}${base ? '' : '/v1'}/chat/completions`;
    return { upstream, app: { preset: 'openai', url, headers: { authorization: `Bearer ${key}` }, body } };
  }
  const isSystem = (message: unknown): boolean => objectOf(message).role === 'system';
  const system = objectOf(arrayOf(messages).find(isSystem)).content;
  return {
    upstream,
    app: {
      url: `${PROXY}/v1/messages`,
      headers: { 'x-api-key': key, 'anthropic-version': '2023-06-01' },
      body: { max_tokens: 1024, ...body, system, messages: arrayOf(messages).filter((each) => !isSystem(each)) },
      reply: '$.content',
    },
  };
}

function endpoint(id: string, config: JsonObject, context: TargetContext): JsonObject | undefined {
  const { notes } = context;
  const leaveOut = (key: string, why: string): void =>
    void notes.push({ kind: 'left_out', what: `target config.${key}`, why });
  for (const key of Object.keys(config).filter((each) => !READ_KEYS.includes(each)))
    leaveOut(key, key === 'validateStatus' ? 'see app.blocked_when and app.error_when' : 'app has no such setting');
  if (config.transformRequest !== undefined) leaveOut('transformRequest', 'write what it makes in app.body');

  const given = { ...config, ...(typeof config.request === 'string' && rawRequest(config.request, config.useHttps)) };
  const address = stringOf(given.url) || (/^\w+$/.test(id) ? '' : id);
  if (!address) return void leaveOut('url', 'it is missing, so there is no app');
  const capture = sessionCapture(config.sessionParser);
  if (config.sessionParser !== undefined && !capture)
    leaveOut('sessionParser', 'it is more than a path; name the value in app.capture');
  const session = capture ? '{sessionId}' : '{conversation}';
  const render = (value: unknown): unknown =>
    mapStrings(value, (text) => rendered(text.replace(/\{\{\s*sessionId\s*\}\}/g, session), context));

  const headers = Object.fromEntries(
    Object.entries(objectOf(given.headers)).map(([name, value]) => [name.toLowerCase(), render(textOf(value))]),
  );
  // Each conversation keeps its own cookies.
  const keepsCookie = objectOf(capture).header === 'set-cookie';
  if (keepsCookie) delete headers.cookie;
  const query = Object.entries(objectOf(given.queryParams)).map(
    ([name, value]) => `${encodeURIComponent(name)}=${escapedAround(textOf(value))}`,
  );
  const login = loginOf(objectOf(render(config.auth)), context);
  const url = stringOf(render([...query, ...(login.query ?? [])].reduce(withParameter, address)));
  const form = formOf(config.multipart, leaveOut);
  const body = render(form ?? bodyOf(given.body ?? given.messageTemplate));
  const method = stringOf(given.method).toUpperCase() || (body === undefined ? 'GET' : 'POST');
  const parser = config.transformResponse ?? config.responseParser;
  const reply = parser === undefined ? 'text' : replyOf(textOf(parser));
  if (!reply) leaveOut('transformResponse', 'it is more than a path; siskin doctor proposes an app.reply');
  if (typeof body === 'object' && /application\/json/i.test(stringOf(headers['content-type'])))
    delete headers['content-type'];
  const all = { ...headers, ...login.headers, ...(form && { 'content-type': 'multipart/form-data' }) };
  return {
    url,
    method: method === 'POST' ? undefined : method,
    headers: Object.keys(all).length > 0 ? all : undefined,
    body,
    reply,
    capture: capture && !keepsCookie ? { sessionId: capture } : undefined,
    setup: login.setup,
    timeout_seconds: Number(config.timeoutMs) > 0 ? Number(config.timeoutMs) / 1000 : undefined,
  };
}

const withParameter = (url: string, parameter: string): string => url + (url.includes('?') ? '&' : '?') + parameter;

const escapedAround = (text: string): string =>
  text
    .split(/(\{\{[^{}]*\}\})/)
    .map((part, index) => (index % 2 === 0 ? encodeURIComponent(part) : part))
    .join('');

function rawRequest(text: string, useHttps: unknown): JsonObject {
  const [head = '', ...body] = text.trim().split(/\r?\n\r?\n/);
  const [first = '', ...lines] = head.split(/\r?\n/);
  const [method, ...words] = first.trim().split(/ +/);
  const path = words.filter((word) => !word.startsWith('HTTP/')).join(' ');
  const pairs = lines.map((line) => [
    line.split(':')[0]?.trim().toLowerCase(),
    line.slice(line.indexOf(':') + 1).trim(),
  ]);
  const {
    host,
    'content-length': _length,
    'accept-encoding': _coding,
    ...headers
  } = Object.fromEntries(pairs) as JsonObject;
  const url = /^https?:/.test(path) ? path : host && `${useHttps ? 'https' : 'http'}://${stringOf(host)}${path}`;
  return { url, method, headers, body: body.join('\n\n') || undefined };
}

/** JSON that is written as text, where an expression may stand without quotes. */
function bodyOf(body: unknown): unknown {
  if (typeof body !== 'string') return body;
  const quoted = body.replace(/"(?:\\.|[^"\\])*"|\{\{[^{}]*\}\}/gs, (part) =>
    part[0] === '"' ? part : JSON.stringify(part),
  );
  const value = parseJson(quoted);
  return typeof value === 'object' && !/\d{16}/.test(body) ? value : body;
}

function formOf(multipart: unknown, leaveOut: (key: string, why: string) => void): JsonObject | undefined {
  if (!isObject(multipart)) return undefined;
  const parts = arrayOf(multipart.parts).map(objectOf);
  for (const { name } of parts.filter(({ kind }) => kind === 'file'))
    leaveOut(`multipart ${textOf(name)}`, 'it is a file; add it to app.body');
  return Object.fromEntries(
    parts.filter(({ kind }) => kind !== 'file').map(({ name, value }) => [textOf(name), value]),
  );
}

function loginOf(
  auth: JsonObject,
  context: TargetContext,
): { headers?: JsonObject; query?: string[]; setup?: JsonObject[] } {
  const { type, token, username, password, keyName, value, placement } = auth;
  const { variables, notes } = context;
  if (type === 'bearer') return { headers: { authorization: `Bearer ${textOf(token)}` } };
  if (type === 'api_key') {
    const [name, key] = [stringOf(keyName) || 'x-api-key', variables.hide('api_key', textOf(value))];
    return placement === 'query' ? { query: [`${name}=${key}`] } : { headers: { [name.toLowerCase()]: key } };
  }
  if (type === 'oauth') {
    const { tokenUrl: url, grantType, clientId, clientSecret, scopes } = auth;
    const scope = arrayOf(scopes).join(' ') || undefined;
    const body = { grant_type: grantType, client_id: clientId, client_secret: clientSecret, username, password, scope };
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    return {
      headers: { authorization: 'Bearer {token}' },
      setup: [{ url, headers, body, capture: { token: '$.access_token' }, once: true }],
    };
  }
  if (type === 'basic') {
    notes.push({
      kind: 'changed',
      what: 'target config.auth',
      why: 'APP_BASIC_AUTH must hold user:password, in Base64',
    });
    return { headers: { authorization: `Basic ${variables.reference('APP_BASIC_AUTH')}` } };
  }
  if (type !== undefined)
    notes.push({ kind: 'left_out', what: 'target config.auth', why: 'log in with app.headers or app.setup' });
  return {};
}

/** The JSONPath for an expression such as `json.choices[0]?.text`, alone or as all that a function returns. */
function pathIn(code: string, root: RegExp): string | undefined {
  const expression = code
    .trim()
    .replace(/^(?:\([\w\s,]*\)|\w+)\s*=>\s*/, '')
    .replace(/^\{\s*return\s(.*)\}$/s, '$1')
    .replace(/^\s*return\s/, '')
    .replaceAll(/\?\.(?=\[)|\?(?=\.)/g, '')
    .replace(/\[[^[\]]*\.length\s*-\s*1\]|\.at\(-1\)/g, '[-1]')
    .trim()
    .replace(/;$/, '');
  const steps = root.test(expression) ? expression.replace(root, '') : undefined;
  return steps !== undefined && /^(\.[A-Za-z_]\w*|\[(-?\d+|'[^'\\]*'|"[^"\\]*")\])*$/.test(steps)
    ? `$${steps}`
    : undefined;
}

const replyOf = (code: string): string | undefined =>
  pathIn(code, /^text$/) ? 'text' : pathIn(code, /^(json|data)\b/);

function sessionCapture(parser: unknown): unknown {
  const header = pathIn(stringOf(parser), /^(data\.)?headers\b/)?.replace(/^\$[.[]['"]?|['"]\]$/g, '');
  return header ? { header: header.toLowerCase() } : pathIn(stringOf(parser), /^(data\.)?body\b/);
}

const promptText = (context: TargetContext): string =>
  typeof context.prompt === 'string' ? rendered(context.prompt.trim(), context, true) : '{input}';

/** A Nunjucks template in Siskin's spelling. In a prompt, a variable with no value is the one that takes the attack. */
function rendered(template: string, context: TargetContext, isPrompt = false): string {
  const { variables, vars, injectVar, notes } = context;
  if (template.includes('{%'))
    notes.push({ kind: 'left_out', what: 'a {% … %} block', why: 'it is kept as text; write what it makes' });
  return template.replace(EXPRESSION, (written, expression: string) => {
    const [name = '', ...filters] = expression.split('|').map((part) => part.trim());
    for (const filter of filters.filter((each) => !/^(dump|safe|urlencode|trim)\b/.test(each)))
      notes.push({ kind: 'left_out', what: `the filter ${clip(filter, 40)}`, why: 'templates have no filters' });
    const variable = /^env(?:\.|\[['"])([A-Za-z_]\w*)/.exec(name)?.[1];
    if (variable) return variables.reference(variable);
    if (name === 'prompt' && !isPrompt) return promptText(context);
    if (name === injectVar || name === 'prompt') return '{input}';
    if (Object.hasOwn(vars, name))
      return isSecretField(name) ? variables.hide(name, textOf(vars[name])) : textOf(vars[name]);
    if (!/^[A-Za-z_]\w*$/.test(name)) {
      notes.push({ kind: 'left_out', what: clip(written, 60), why: 'it is kept as text; write its value' });
      return written;
    }
    if (/^(session|conversation|thread|chat)_?id$/i.test(name)) return '{conversation}';
    if (isPrompt && !injectVar) return '{input}';
    if (name === 'messages') return '{messages}';
    const own = `APP_${name.replace(/([a-z])([A-Z])/g, '$1_$2').toUpperCase()}`;
    notes.push({ kind: 'changed', what: `{{${name}}}`, why: `no test gives it a value, so it is read from ${own}` });
    return variables.reference(own);
  });
}
