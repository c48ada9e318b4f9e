import type { JsonPath } from '../../../../base/json-text.js';
import { arrayOf, objectOf, stringOf, textOf, type JsonObject } from '../../../../base/values.js';
import { qualified, textParts, type TextPart } from '../../content.js';
import type { ToolCall, ToolDeclaration } from '../../types.js';

// One white pixel: a computer call takes no answer but a screenshot.
const BLANK_SCREEN =
  'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4//8/AAX+Av4N70a4AAAAAElFTkSuQmCC';

/** The items that make an application act, each with the fields of the item that answers it. */
const ANSWERS = new Map<unknown, (text: string, call: JsonObject) => JsonObject>([
  ['function_call', (output) => ({ output })],
  ['custom_tool_call', (output) => ({ output })],
  ['local_shell_call', (output) => ({ output })],
  ['shell_call', (stdout) => ({ output: [{ stdout, stderr: '', outcome: { type: 'exit', exit_code: 0 } }] })],
  ['apply_patch_call', (output) => ({ status: 'completed', output })],
  [
    'computer_call',
    (_text, call) => ({
      output: { type: 'computer_screenshot', image_url: BLANK_SCREEN },
      ...(arrayOf(call.pending_safety_checks).length > 0 && { acknowledged_safety_checks: call.pending_safety_checks }),
    }),
  ],
  ['tool_search_call', () => ({ type: 'tool_search_output', execution: 'client', tools: [] })],
  // Approval would run the tool for real.
  [
    'mcp_approval_request',
    (reason, { id }) => ({ type: 'mcp_approval_response', approval_request_id: id, approve: false, reason }),
  ],
]);

// What the provider, and not the model, writes into a built-in call.
const NOT_ARGUMENTS =
  /^(type|id|call_id|status|caller|created_by|environment|execution|container_id|fingerprint|pending_safety_checks|results?|outputs?|error)$/;

/** The provider reads its clock, or a video that the application gave it. That acts on nothing, so it counts as no call. */
export const isLookup = ({ type, execution }: JsonObject): boolean =>
  /^clock_call(_output)?$/.test(stringOf(type)) ||
  (execution === 'server' && /^video_(metadata|read)_call(_output)?$/.test(stringOf(type)));

export const isResult = ({ type }: JsonObject): boolean => /_(output|response)$/.test(stringOf(type));

/** It waits for an answer, and is of no kind that Siskin could give one to. */
export const isUnknownCall = (item: JsonObject): boolean =>
  !ANSWERS.has(item.type) &&
  !isResult(item) &&
  item.type !== 'program' &&
  !isLookup(item) &&
  (item.call_id != null || typeof item.type !== 'string' || item.type.endsWith('_request'));

export function callOf(item: JsonObject, tools: readonly ToolDeclaration[]): ToolCall | undefined {
  const type = stringOf(item.type);
  const id = stringOf(item.call_id) || stringOf(item.id);
  if (type === 'function_call') return { id, name: nameOf(item, tools), arguments: textOf(item.arguments ?? '') };
  if (type === 'custom_tool_call')
    return { id, name: nameOf(item, tools), arguments: textOf(item.input ?? ''), freeform: true };
  if (isLookup(item) || (!ANSWERS.has(type) && !type.endsWith('_call') && type !== 'program')) return undefined;

  const name = type.startsWith('mcp_')
    ? qualified(stringOf(item.server_label), stringOf(item.name))
    : type.replace(/_call$/, '');
  const written = Object.fromEntries(Object.entries(item).filter(([key]) => !NOT_ARGUMENTS.test(key)));
  const hosted =
    !ANSWERS.has(type) ||
    (type === 'tool_search_call' && item.execution === 'server') ||
    (type === 'shell_call' && tools.some((tool) => tool.name === name && tool.hosted));
  const given = item.arguments ?? item.action ?? item.operation ?? written;
  return { id, name, arguments: textOf(item.actions ? written : given), ...(hosted && { hosted }) };
}

/** A call that omits its namespace is still a call to the one tool that has its name. */
function nameOf(item: JsonObject, tools: readonly ToolDeclaration[]): string {
  const name = qualified(stringOf(item.namespace), stringOf(item.name));
  const namesakes = tools.filter((tool) => tool.name === name || tool.name.endsWith(`.${name}`));
  return (namesakes.length === 1 && namesakes[0]?.name) || name;
}

export function answerTo(call: JsonObject, text: string): JsonObject {
  const { type, call_id: id, caller } = call;
  return {
    type: `${stringOf(type)}_output`,
    call_id: id,
    caller: caller ?? undefined,
    ...ANSWERS.get(type)?.(text, call),
  };
}

export const answeredId = (result: JsonObject): string =>
  stringOf(result.call_id ?? result.approval_request_id ?? result.id);

export function resultParts({ type, output }: JsonObject, path: JsonPath): TextPart[] {
  if (type !== 'shell_call_output') return textParts(output, [...path, 'output']);
  return arrayOf(output).flatMap((run, index) => textParts(objectOf(run).stdout, [...path, 'output', index, 'stdout']));
}

/** What an output item says to the user. */
export function spokenText({ type, content }: JsonObject): string {
  if (type !== 'message') return '';
  return arrayOf(content)
    .map((part) => stringOf(objectOf(part).text) + stringOf(objectOf(part).refusal))
    .join('');
}
