import { arrayOf, isObject, objectOf, type JsonObject } from '../../base/values.js';
import { flowYaml, yamlKey } from '../../features/doctor/flow-yaml.js';
import type { Variables } from './variables.js';

const WIDEST = 100;

/** Lines of YAML, in which a value stays on one line if it fits. */
export function blockYaml(fields: JsonObject): string[] {
  return Object.entries(fields).flatMap(([key, value]) => {
    if (value === undefined) return [];
    const line = `${yamlKey(key)}: ${flowYaml(value)}`;
    if (line.length <= WIDEST || typeof value !== 'object' || value === null) return [line];
    const inner = Array.isArray(value) ? value.flatMap(itemLines) : blockYaml(objectOf(value));
    return [`${yamlKey(key)}:`, ...inner.map((each) => `  ${each}`)];
  });
}

function itemLines(item: unknown): string[] {
  const lines = isObject(item) && flowYaml(item).length > WIDEST ? blockYaml(item) : [flowYaml(item)];
  return lines.map((line, index) => (index === 0 ? '- ' : '  ') + line);
}

/** An `app` section with no credential in any of its requests. */
export function concealed(app: JsonObject, variables: Variables): JsonObject {
  const conceal = (value: unknown): unknown =>
    Array.isArray(value) ? arrayOf(value).map(conceal) : variables.conceal(objectOf(value));
  const parts = ['setup', 'teardown', 'poll', 'socket', 'later'].filter((key) => app[key] !== undefined);
  return { ...variables.conceal(app), ...Object.fromEntries(parts.map((key) => [key, conceal(app[key])])) };
}
