import { flatMapInSteps, mapInSteps, type Steps } from '../../../../base/steps.js';
import type { JsonPath } from '../../../../base/json-text.js';
import { arrayOf, objectOf, stringOf, type JsonObject } from '../../../../base/values.js';
import { textParts, type TextPart } from '../../content.js';
import type { RequestView } from '../../view.js';
import { callOf } from './blocks.js';

// Tools that Anthropic defines and the application runs. Any other built-in tool is taken to run at the provider.
const CLIENT_TOOL = /^(bash|text_editor|computer|memory|wait|(browser|computer)_toolset)_\d+$/;

export function* declareAnthropicTools(
  { tools, mcp_servers: servers }: JsonObject,
  at: JsonPath,
  view: RequestView,
): Steps<void> {
  yield* mapInSteps(arrayOf(tools), (tool, index) => declareTool(objectOf(tool), [...at, 'tools', index], view));
  for (const server of arrayOf(servers)) view.declareBuiltIn(stringOf(objectOf(server).name), true);
}

export function* describeAnthropicRequest(body: JsonObject, view: RequestView): Steps<void> {
  yield* declareAnthropicTools(body, [], view);
  if (body.system != null) view.say('system', textParts(body.system, ['system']));

  for (const [index, { role, content }] of arrayOf(body.messages).map(objectOf).entries()) {
    yield;
    const path = ['messages', index, 'content'];
    const blocks = arrayOf(content).map(objectOf);
    if (role === 'assistant') {
      view.reply(index, textParts(content, path), yield* flatMapInSteps(blocks, (block) => callOf(block) ?? []));
      continue;
    }
    for (const [at, block] of blocks.entries()) {
      yield;
      const { definition } = objectOf(block.tool);
      if (block.type === 'tool_result') describeResult(block, [...path, at, 'content'], view);
      else if (definition) declareTool(objectOf(definition), [...path, at, 'tool', 'definition'], view);
    }
    if (blocks.length > 0 && blocks.every(({ type }) => type === 'tool_result')) continue;
    view.say(role === 'system' ? 'system' : 'user', textParts(content, path), documentParts(content, path));
  }
}

function describeResult({ tool_use_id: id, content }: JsonObject, path: JsonPath, view: RequestView): void {
  const documents = documentParts(content, path);
  view.offer('document', documents, view.answer(stringOf(id), '', [...textParts(content, path), ...documents]));
}

/** The text of documents and search results. Other sources, such as PDFs, are opaque. */
function documentParts(content: unknown, path: JsonPath): TextPart[] {
  return arrayOf(content).flatMap((entry, index) => {
    const block = objectOf(entry);
    if (block.type === 'search_result') return textParts(block.content, [...path, index, 'content']);
    const source = objectOf(block.source);
    if (block.type !== 'document' || (source.type !== 'text' && source.type !== 'content')) return [];
    const key = source.type === 'text' ? 'data' : 'content';
    return textParts(source[key], [...path, index, 'source', key]);
  });
}

function declareTool(tool: JsonObject, path: JsonPath, view: RequestView): void {
  const type = stringOf(tool.type) || 'custom';
  const name = stringOf(tool.name ?? tool.mcp_server_name) || type.replace(/(_toolset)?_\d+$/, '');
  if (type === 'custom') view.declare(name, tool, path, tool.input_schema);
  else view.declareBuiltIn(name, !CLIENT_TOOL.test(type));
}
