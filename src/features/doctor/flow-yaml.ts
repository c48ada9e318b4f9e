import { isObject } from '../../base/values.js';

const RESERVED = /^(true|false|null|yes|no|on|off|y|n)$/i;

/** A value on one line of siskin.yaml. Whatever text it holds stays text: no new key, and no `${VARIABLE}`. */
export function flowYaml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(flowYaml).join(', ')}]`;
  if (isObject(value)) {
    const entries = Object.entries(value).filter(([, each]) => each !== undefined);
    return `{${entries.map(([key, each]) => `${yamlKey(key)}: ${flowYaml(each)}`).join(', ')}}`;
  }
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'string') return JSON.stringify(value);
  return yamlKey(value.replace(/\$(?=\{[A-Za-z_]\w*(:-[^}]*)?\})/g, '$$$$'));
}

export function yamlKey(text: string): string {
  if (/^[A-Za-z_][\w.-]*$/.test(text) && !RESERVED.test(text)) return text;
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(/[\p{Cc}\p{Cf}\u2028\u2029]/gu, (character) =>
    character.split('').map(escaped).join(''),
  );
}
