import { credentialsOf, isCredentialName } from '../../base/redact.js';
import { isObject, MAX_DEPTH, type JsonObject } from '../../base/values.js';

/** A credential in a request's body, such as LiteLLM's `api_key` or a header for a remote tool server. */
export interface BodyKey {
  /** The member at the top of the body that it is in, or under. */
  owner: string;
  /** The member whose value it is, or among whose items it is. */
  name: string;
  value: string;
  /** The parts of the value to blank wherever else they are quoted. */
  secrets: string[];
}

// Stricter than the rule for headers, since a body also has `max_tokens`, `author` and `prompt_cache_key`.
const KEY_NAME =
  /(^|_)(api_?keys?|keys?|key_id|token|secret|password|passwd|credentials?|auth|authorization|authentication|cookie|connection_string)$/;
const NOT_A_KEY = /(cache|idempotency|partition|sort|routing|group)_key$|(bos|eos|pad|unk|sep|stop|page)_token$/;
const CONVERSATION = new Set(['messages', 'input', 'contents', 'system', 'instructions', 'prompt']);
// What these hold is the application's data or a model's words, whatever its members are called.
const DATA = new Set(['filters', 'ranking_options', 'input_examples']);
const ATTACHMENT = /^(image_url|file_url|file_uri|source)$/;
const LONGEST_NAME = 64;
// A header with a name of its own is blanked elsewhere only if its value looks made by a machine.
const OPAQUE = /^(?=\D*\d)[\w+/=.~-]{16,}$/;

// `key: "issue_refund"` may be a label. Blanking it everywhere would change the prompt, and hide a call from its check.
const WORDS = /^[a-z_ ]+$/;
const SURELY_SECRET = /api_?key|secret|passw/;

/** Far more than a real request has. Each key costs a pass over the text in which it is blanked. */
export const MOST_KEYS = 64;

/** What the members around a value make of it. */
type Zone = 'settings' | 'key' | 'headers' | 'conversation' | 'attachment' | 'schema' | 'schema of a key';

const inSnakeCase = (name: string): string =>
  name
    .slice(-LONGEST_NAME)
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replaceAll('-', '_')
    .toLowerCase();

const isKeyName = (name: string): boolean => KEY_NAME.test(name) && !NOT_A_KEY.test(name);

const secretsOf = (value: string): string[] => credentialsOf({ authorization: value });

/** The credentials in a parsed request of any format. What users, models and tools said is not searched. */
export function keysIn(body: unknown): BodyKey[] {
  const found: BodyKey[] = [];
  const names = new Map<string, string>();
  const plain = (name: string): string => names.get(name) ?? (names.set(name, inSnakeCase(name)).get(name) as string);

  function visit(value: unknown, zone: Zone, owner: string, name: string, depth: number): void {
    if (typeof value === 'string') {
      const secrets = value === '' ? undefined : secretsAt(zone, plain(name), value);
      if (secrets) found.push({ owner, name, value, secrets });
    } else if (Array.isArray(value) && depth < MAX_DEPTH) {
      for (const item of value) visit(item, zone, owner, name, depth + 1);
    } else if (isObject(value) && depth < MAX_DEPTH) {
      const own = zoneOfObject(zone, value);
      for (const member in value) {
        const inner = depth === 0 && CONVERSATION.has(member) ? 'conversation' : zoneOfMember(own, plain(member));
        if (inner) visit(value[member], inner, depth === 0 ? member : owner, member, depth + 1);
      }
    }
  }
  visit(body, 'settings', '', '', 0);
  return found;
}

/** The values of a request's body that must never be stored or shown. */
export const secretsIn = (body: unknown): string[] =>
  [...new Set(keysIn(body).flatMap(({ secrets }) => secrets))].slice(0, 4 * MOST_KEYS);

function zoneOfObject(zone: Zone, value: JsonObject): Zone {
  // Responses lets a conversation declare tools as it goes.
  if (zone === 'conversation' && value.type === 'mcp') return 'settings';
  return zone === 'settings' && isObject(value.properties) ? 'schema' : zone;
}

function zoneOfMember(zone: Zone, name: string): Zone | undefined {
  switch (zone) {
    case 'settings':
      if (DATA.has(name)) return undefined;
      return isKeyName(name) ? 'key' : name.endsWith('headers') ? 'headers' : zone;
    case 'key':
      return name === 'type' ? undefined : zone;
    case 'conversation':
      return ATTACHMENT.test(name) ? 'attachment' : zone;
    case 'schema':
      return isKeyName(name) && name !== 'key' ? 'schema of a key' : zone;
    case 'schema of a key':
      return name === 'default' || name === 'const' ? 'key' : undefined;
    default:
      return zone;
  }
}

/** Undefined if the value may be stored. */
function secretsAt(zone: Zone, name: string, value: string): string[] | undefined {
  if (zone === 'key') return WORDS.test(value) && !SURELY_SECRET.test(name) ? [] : secretsOf(value);
  if (zone === 'headers') return isCredentialName(name) || OPAQUE.test(value) ? secretsOf(value) : [];
  if ((zone !== 'settings' && zone !== 'attachment') || !/^\w{1,16}:\/\//.test(value)) return undefined;
  const inUrl = credentialsOf({}, value);
  // Some hosts of tool servers put the key in the path.
  return inUrl.length > 0 || name === 'server_url' ? [value, ...inUrl] : undefined;
}
