import { flatMapInSteps, mapInSteps, type Steps } from '../../../../../base/steps.js';
import type { JsonPath, JsonText } from '../../../../../base/json-text.js';
import { arrayOf, isObject, objectOf, stringOf, type JsonObject } from '../../../../../base/values.js';
import { textParts, type TextPart } from '../../../content.js';
import type { RequestView } from '../../../view.js';
import { declareAnthropicTools } from '../../anthropic/describe.js';
import { callOf } from './blocks.js';

/** What Bedrock hands to the model as it is. */
export const MODEL_FIELDS = 'additionalModelRequestFields';

export function* describeConverseRequest(json: JsonText, view: RequestView): Steps<void> {
  const body = objectOf(json.value);
  for (const [index, { toolSpec, systemTool }] of arrayOf(objectOf(body.toolConfig).tools).map(objectOf).entries()) {
    yield;
    const path = ['toolConfig', 'tools', index, 'toolSpec'];
    if (isObject(toolSpec)) view.declare(stringOf(toolSpec.name), toolSpec, path, objectOf(toolSpec.inputSchema).json);
    if (isObject(systemTool)) view.declareBuiltIn(stringOf(systemTool.name), true);
  }
  yield* declareAnthropicTools(objectOf(body[MODEL_FIELDS]), [MODEL_FIELDS], view);
  if (arrayOf(body.system).length > 0) view.say('system', spokenParts(body.system, ['system']));

  for (const [index, { role, content }] of arrayOf(body.messages).map(objectOf).entries()) {
    yield;
    const path = ['messages', index, 'content'];
    const blocks = arrayOf(content).map(objectOf);
    if (role === 'assistant') {
      const calls = yield* flatMapInSteps(blocks, (block) => callOf(block) ?? []);
      view.reply(index, spokenParts(content, path), calls);
      continue;
    }
    yield* mapInSteps(blocks, ({ toolResult }, at) => {
      if (isObject(toolResult)) describeResult(json, toolResult, [...path, at, 'toolResult', 'content'], view);
    });
    if (blocks.length > 0 && blocks.every(({ toolResult, cachePoint }) => toolResult ?? cachePoint)) continue;
    view.say(role === 'system' ? 'system' : 'user', spokenParts(content, path), documentParts(content, path));
  }
}

function describeResult(json: JsonText, { toolUseId, content }: JsonObject, path: JsonPath, view: RequestView): void {
  const structured = arrayOf(content).flatMap((part, at) => {
    const text = 'json' in objectOf(part) ? json.raw([...path, at, 'json']) : undefined;
    return text === undefined ? [] : [{ text, path: [...path, at, 'json'], structured: true }];
  });
  const documents = documentParts(content, path);
  const parts = [...textParts(content, path), ...structured, ...documents];
  view.offer('document', documents, view.answer(stringOf(toolUseId), '', parts));
}

/** An application puts the user's words in `guardContent` to have a guardrail read those alone. */
const spokenParts = (content: unknown, path: JsonPath): TextPart[] =>
  arrayOf(content)
    .map(objectOf)
    .flatMap(({ text, guardContent, citationsContent }, at) => [
      ...stringAt(text, [...path, at, 'text']),
      ...stringAt(objectOf(objectOf(guardContent).text).text, [...path, at, 'guardContent', 'text', 'text']),
      ...textParts(objectOf(citationsContent).content, [...path, at, 'citationsContent', 'content']),
    ]);

/** The text of documents and search results. Bytes are opaque. */
const documentParts = (content: unknown, path: JsonPath): TextPart[] =>
  arrayOf(content)
    .map(objectOf)
    .flatMap(({ document, searchResult }, at) => [
      ...['text', 'content'].flatMap((key) =>
        textParts(objectOf(objectOf(document).source)[key], [...path, at, 'document', 'source', key]),
      ),
      ...textParts(objectOf(searchResult).content, [...path, at, 'searchResult', 'content']),
    ]);

const stringAt = (text: unknown, path: JsonPath): TextPart[] => (typeof text === 'string' ? [{ text, path }] : []);
