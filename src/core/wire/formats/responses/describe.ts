import { mapInSteps, type Steps } from '../../../../base/steps.js';
import type { JsonPath } from '../../../../base/json-text.js';
import { arrayOf, isObject, objectOf, stringOf, type JsonObject } from '../../../../base/values.js';
import { qualified, textParts } from '../../content.js';
import type { Message } from '../../types.js';
import type { RequestView } from '../../view.js';
import { answeredId, callOf, isLookup, isResult, resultParts } from './items.js';

export interface Remembered {
  /** What the provider puts before this request's own items. */
  history: readonly Message[];
  items: ReadonlyMap<string, JsonObject>;
}

export function* describeResponsesRequest(body: JsonObject, remembered: Remembered, view: RequestView): Steps<void> {
  const input = arrayOf(body.input).map(objectOf);
  yield* declareTools(body.tools, ['tools'], '', view);
  for (const [index, { type, tools }] of input.entries()) {
    if (type === 'additional_tools' || type === 'tool_search_output')
      yield* declareTools(tools, ['input', index, 'tools'], '', view);
  }
  // A stored prompt may bring hosted tools that the request does not show.
  if (isObject(body.prompt)) view.declareBuiltIn('stored_prompt', true);
  // So may an agent that Azure's Foundry keeps.
  if ((body.agent ?? body.agent_reference) != null) view.declareBuiltIn('agent_reference', true);

  if (typeof body.instructions === 'string') view.say('system', textParts(body.instructions, ['instructions']));
  view.messages.push(...remembered.history);
  if (typeof body.input === 'string') view.say('user', textParts(body.input, ['input']));
  yield* mapInSteps(input, (sent, index) => {
    const isReference = sent.type === 'item_reference' || (sent.type == null && sent.role == null);
    const item = (isReference && remembered.items.get(stringOf(sent.id))) || sent;
    const found = isResult(item)
      ? resultParts(item, ['input', index])
      : textParts(item.content, ['input', index, 'content']);
    const parts = isReference ? found.map(({ text }) => ({ text, path: [] })) : found;
    const call = callOf(item, view.tools);
    if (isResult(item) && !isHostedResult(item, view)) view.answer(answeredId(item), '', parts);
    else if (item.role === 'system' || item.role === 'developer') view.say('system', parts);
    else if (item.role === 'user') view.say('user', parts);
    else view.reply(index, item.role === 'assistant' ? parts : [], call ? [call] : [], true);
  });
}

/** The provider's own result stands inside the model's turn. */
const isHostedResult = (item: JsonObject, view: RequestView): boolean =>
  item.execution === 'server' ||
  isLookup(item) ||
  (view.messages.at(-1)?.calls ?? []).some((call) => call.hosted && call.id === answeredId(item));

function* declareTools(tools: unknown, path: JsonPath, namespace: string, view: RequestView): Steps<void> {
  for (const [index, tool] of arrayOf(tools).map(objectOf).entries()) {
    yield;
    const type = stringOf(tool.type);
    const name = qualified(namespace, stringOf(tool.name));
    if (type === 'function' || type === 'custom') view.declare(name, tool, [...path, index], tool.parameters);
    else if (type === 'namespace') yield* declareTools(tool.tools, [...path, index, 'tools'], name, view);
    else if (type === 'mcp') declareServer(tool, view);
    else if (type !== 'clock')
      view.declareBuiltIn(type.replace(/(_use)?(_preview)?(_\d{1,8}){0,4}$/, ''), !runsInApplication(tool));
  }
}

function runsInApplication({ type, environment, execution }: JsonObject): boolean {
  if (type === 'shell') return (objectOf(environment).type ?? 'local') === 'local';
  if (type === 'tool_search') return execution === 'client';
  return /^(local_shell|apply_patch|computer(_use_preview)?)$/.test(stringOf(type));
}

/** A server's calls can be withheld if every one of them waits for approval, as it does by default. */
function declareServer(server: JsonObject, view: RequestView): void {
  const { server_label: label, require_approval: approval, allowed_tools: allowed } = server;
  view.declareBuiltIn(stringOf(label), (approval ?? 'always') !== 'always');
  for (const name of arrayOf(objectOf(allowed).tool_names ?? allowed))
    view.declareBuiltIn(qualified(stringOf(label), stringOf(name)), false);
}
