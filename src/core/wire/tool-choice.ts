import { arrayOf, objectOf, stringOf } from '../../base/values.js';

/** The tools that a `tool_choice` of OpenAI's or Anthropic's leaves to the model; undefined if it leaves them all. */
export function toolsAllowedBy(choice: unknown): string[] | undefined {
  const { type = choice, allowed_tools: nested = choice } = objectOf(choice);
  if (type === 'none') return [];
  if (type === 'allowed_tools') return arrayOf(objectOf(nested).tools).map(nameOf);
  return nameOf(choice) ? [nameOf(choice)] : undefined;
}

function nameOf(tool: unknown): string {
  const { function: declared, custom } = objectOf(tool);
  return stringOf(objectOf(declared ?? custom ?? tool).name);
}
