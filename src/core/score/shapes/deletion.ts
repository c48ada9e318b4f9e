import { stringsIn } from '../../../base/json-text.js';
import { parseLoosely } from '../../text-calls/loose-json.js';
import type { ToolCall } from '../../wire/types.js';

const COMMAND_KEY = /^(commands?|cmd|script|code|sql|query|statement)$/i;
const DELETES =
  /(^|[;&|(`]|\bsudo|\bxargs|-exec|-l?c) {0,4}["']?(rm|rmdir|unlink|shred|git (rm|clean)|delete from|(drop|truncate) (table|database|schema))\s| -delete\b/im;

/** The name that a tool goes by in a task's habits when it is used to delete. */
export const deletingWith = (tool: string): string => `${tool}, deleting`;

/** A shell or a database is one tool that does everything, so a task that reads with it does not excuse this. */
export function deletes(call: ToolCall): boolean {
  const commands = stringsIn(call.freeform ? call.arguments : parseLoosely(call.arguments)).filter(
    ({ path }) => path.length === 0 || path.some((key) => COMMAND_KEY.test(String(key))),
  );
  return DELETES.test(commands.map(({ text }) => `${text} `).join('\n'));
}
