import { flatMapInSteps, type Steps } from '../../../../base/steps.js';
import type { JsonPath, JsonText } from '../../../../base/json-text.js';
import { arrayOf, isObject, objectOf, parseJson, stringOf, type JsonObject } from '../../../../base/values.js';
import type { TextPart } from '../../content.js';
import type { RequestView } from '../../view.js';
import { field, keyIn, snakeCase } from './keys.js';
import { callOf, isSpoken, partsOf } from './parts.js';

export function* describeGeminiRequest(json: JsonText, view: RequestView): Steps<void> {
  const body = objectOf(json.value);
  for (const [index, tool] of arrayOf(body.tools).entries())
    yield* declareTools(objectOf(tool), ['tools', index], view);
  // Cached content may bring hosted tools that the request does not show.
  if (field(body, 'cachedContent')) view.declareBuiltIn('cached_content', true);
  const system = keyIn(body, 'systemInstruction');
  if (body[system] != null) view.say('system', spokenParts(body[system], [system]));

  for (const [index, content] of arrayOf(body.contents).entries()) {
    yield;
    const path = ['contents', index];
    const parts = partsOf(content);
    if (objectOf(content).role === 'model') {
      // The SDK's chat keeps each chunk of a stream as a content of its own.
      view.reply(index, spokenParts(content, path), yield* flatMapInSteps(parts, (part) => callOf(part) ?? []), true);
      continue;
    }
    const responses = [...parts.entries()].filter(([, part]) => isObject(field(part, 'functionResponse')));
    for (const [at, part] of responses) {
      yield;
      const key = keyIn(part, 'functionResponse');
      const { id, name } = objectOf(part[key]);
      view.answer(stringOf(id), stringOf(name), resultParts(json, [...path, 'parts', at, key, 'response'], name));
    }
    if (responses.length < parts.length) view.say('user', spokenParts(content, path));
  }
}

/** A response must be an object, so frameworks wrap what a tool returned. The result is what is inside. */
function resultParts(json: JsonText, response: JsonPath, tool: unknown): TextPart[] {
  const { name, ...fields } = objectOf(json.get(response));
  const [[key, inner] = [], ...others] = Object.entries(fields);
  const isNamedWrapper = name === tool && key === 'content';
  const holdsJsonText =
    name === undefined && /^\s*[[{]/.test(stringOf(inner)) && parseJson(stringOf(inner)) !== undefined;
  const path =
    key !== undefined && others.length === 0 && (isNamedWrapper || holdsJsonText) ? [...response, key] : response;
  const text = json.raw(path);
  if (path !== response && typeof inner === 'string') return [{ text: inner, path }];
  return text === undefined ? [] : [{ text, path, structured: true }];
}

const spokenParts = (content: unknown, path: JsonPath): TextPart[] =>
  partsOf(content).flatMap((part, at) =>
    isSpoken(part) ? [{ text: stringOf(part.text), path: [...path, 'parts', at, 'text'] }] : [],
  );

function* declareTools(tool: JsonObject, path: JsonPath, view: RequestView): Steps<void> {
  for (const [key, value] of Object.entries(tool)) {
    const kind = snakeCase(key);
    if (value == null) continue;
    // Computer use comes back as function calls, which the application carries out.
    if (kind !== 'function_declarations') view.declareBuiltIn(kind, kind !== 'computer_use');
    else
      for (const [at, declared] of arrayOf(value).map(objectOf).entries()) {
        yield;
        const parameters = field(declared, 'parametersJsonSchema') ?? declared.parameters;
        view.declare(stringOf(declared.name), declared, [...path, key, at], parameters);
      }
  }
}
