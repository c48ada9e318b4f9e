import { arrayOf, isObject, objectOf, stringOf, textOf, type JsonObject } from '../../../../base/values.js';
import type { ToolCall } from '../../types.js';
import { field } from './keys.js';

/** A whole call. `args` is the source text of its arguments, where that is at hand. */
export function callOf(part: JsonObject, args?: string): ToolCall | undefined {
  const [own, hosted, code] = ['functionCall', 'toolCall', 'executableCode'].map((key) => field(part, key));
  if (isObject(own))
    return { id: stringOf(own.id), name: stringOf(own.name), arguments: args ?? textOf(own.args ?? {}) };
  if (isObject(code)) return { id: '', name: 'code_execution', arguments: textOf(code), hosted: true };
  if (!isObject(hosted)) return undefined;
  // The types are finer than the tools that are declared: GOOGLE_SEARCH_WEB belongs to google_search.
  const name = stringOf(field(hosted, 'toolType'))
    .toLowerCase()
    .replace(/^(google_search)_.*/, '$1');
  return { id: stringOf(hosted.id), name: name || 'server_tool', arguments: textOf(hosted.args ?? {}), hosted: true };
}

export const isSpoken = (part: JsonObject): boolean => typeof part.text === 'string' && part.thought !== true;

export const partsOf = (content: unknown): JsonObject[] => arrayOf(objectOf(content).parts).map(objectOf);

/** Unless it is asked to show its own calls as parts, the provider reports them in a candidate's metadata. */
export function reportedCalls(candidate: unknown): ToolCall[] {
  const queries = arrayOf(field(field(candidate, 'groundingMetadata'), 'webSearchQueries'));
  const urls = arrayOf(field(field(candidate, 'urlContextMetadata'), 'urlMetadata')).map((each) =>
    field(each, 'retrievedUrl'),
  );
  const call = (name: string, args: JsonObject): ToolCall => ({ id: '', name, arguments: textOf(args), hosted: true });
  return [
    ...(queries.length > 0 ? [call('google_search', { queries })] : []),
    ...(urls.length > 0 ? [call('url_context', { urls })] : []),
  ];
}
