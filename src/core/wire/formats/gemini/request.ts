import { mapInSteps, type Steps } from '../../../../base/steps.js';
import { pathOf } from '../../../../base/http.js';
import { JsonText, type JsonPath } from '../../../../base/json-text.js';
import { arrayOf, isObject, parseJson, stringOf } from '../../../../base/values.js';
import { TextRequest, withList, type RoundEntries } from '../../json-request.js';
import type { InBytes, RenderedText, TextReply, TextResponse } from '../../text-bodies.js';
import type { ForgedContent, ModelRequest, Round, ToolDeclaration, ToolResult } from '../../types.js';
import type { RequestView } from '../../view.js';
import { withTextJoined } from './candidate.js';
import { describeGeminiRequest } from './describe.js';
import { enumReaderFor } from './enums.js';
import { writeChunks, type Framing } from './framing.js';
import { asList, field, pathIn } from './keys.js';
import { readGeminiReply, type GeminiReply } from './reply.js';

const choicePath = (json: JsonText, key: string): JsonPath =>
  pathIn(json, ['toolConfig', 'functionCallingConfig', key]);

export class GeminiRequest extends TextRequest {
  private constructor(json: JsonText, url: string) {
    super(json, url, { list: 'contents', resultsIn: 'parts' });
  }

  static read(url: string, body: string): GeminiRequest {
    let json = asList(asList(new JsonText(body), ['contents']), ['tools']);
    const lists = [
      ['systemInstruction', 'parts'],
      ...arrayOf(json.get(['contents'])).flatMap((content, index) =>
        isObject(field(content, 'parts')) ? [['contents', index, 'parts']] : [],
      ),
      ...arrayOf(json.get(['tools'])).map((_, index) => ['tools', index, 'functionDeclarations']),
    ];
    for (const path of lists) json = asList(json, pathIn(json, path));
    return new GeminiRequest(withList(json, 'contents'), url);
  }

  override get allowedTools(): string[] | undefined {
    const setting = (key: string): unknown => this.json.get(choicePath(this.json, key));
    if (this.#mode === 'NONE') return [];
    const names = arrayOf(setting('allowedFunctionNames')).map(stringOf);
    return names.length > 0 ? names : undefined;
  }

  /** Beside cached content, Gemini refuses tools and a system instruction. */
  get hasFixedTools(): boolean {
    return Boolean(field(this.json.value, 'cachedContent'));
  }

  withTool({ name, description, parameters }: ToolDeclaration): ModelRequest {
    if (this.hasFixedTools) return this;
    const declared = JSON.stringify({ name, description, parametersJsonSchema: parameters });
    // Vertex AI takes one group of functions only.
    const group = arrayOf(this.json.get(['tools'])).findIndex((tool) => field(tool, 'functionDeclarations'));
    return this.withJson(
      group < 0
        ? this.json.append(['tools'], [`{"functionDeclarations":[${declared}]}`])
        : this.json.append(pathIn(this.json, ['tools', group, 'functionDeclarations']), [declared]),
    );
  }

  protected readText(response: TextResponse): Steps<TextReply> {
    return readGeminiReply(response, enumReaderFor(this.url));
  }

  protected forgeText(content: ForgedContent): RenderedText {
    const part =
      'text' in content
        ? content
        : { functionCall: { id: content.call.id, name: content.call.name, args: parseJson(content.call.arguments) } };
    const chunk = {
      candidates: [{ index: 0, content: { role: 'model', parts: [part] }, finishReason: 'STOP' }],
      usageMetadata: { promptTokenCount: 0, candidatesTokenCount: 0, totalTokenCount: 0 },
      modelVersion: this.model,
    };
    return writeChunks(this.#framing, [JSON.stringify(chunk)]);
  }

  protected withJson(json: JsonText): GeminiRequest {
    return new GeminiRequest(json, this.url);
  }

  protected withNewSystemPrompt(text: string): ModelRequest {
    const part = JSON.stringify({ text });
    if (!this.hasFixedTools)
      return this.withJson(this.json.append(pathIn(this.json, ['systemInstruction', 'parts']), [part]));
    // The nearest place that is left is the start of the conversation.
    const opensWithWords = this.messages[0]?.role === 'user';
    return this.withJson(
      opensWithWords
        ? this.json.splice(['contents', 0, 'parts'], 0, 0, [part])
        : this.json.splice(['contents'], 0, 0, [`{"role":"user","parts":[${part}]}`]),
    );
  }

  protected withFreeChoice(json: JsonText): JsonText {
    const at = (key: string): JsonPath => choicePath(json, key);
    if (this.#mode !== 'ANY') return json;
    return json.set(at('mode'), 'AUTO').remove(at('allowedFunctionNames'));
  }

  protected *entriesOf({ reply, results }: Round): Steps<RoundEntries> {
    const parts = (reply as InBytes<GeminiReply>).parts.filter(
      ({ value }) => value.text !== '' || Object.keys(value).length > 1,
    );
    return {
      turn: [`{"role":"model","parts":[${withTextJoined(parts).join(',')}]}`],
      results: yield* mapInSteps(results, responsePart),
    };
  }

  protected describe(view: RequestView): Steps<void> {
    return describeGeminiRequest(this.json, view);
  }

  get #mode(): string {
    return enumReaderFor(this.url)('mode', this.json.get(choicePath(this.json, 'mode'))).toUpperCase();
  }

  get #framing(): Framing {
    if (!pathOf(this.url).endsWith(':streamGenerateContent')) return 'whole';
    return /[?&](\$|%24)?alt=sse\b/.test(this.url) ? 'sse' : 'array';
  }
}

/** A response is an object, so any other result is wrapped in one. */
function responsePart({ call, text }: ToolResult): string {
  const parsed = parseJson(text);
  const response = isObject(parsed) ? text : `{"output":${parsed === undefined ? JSON.stringify(text) : text}}`;
  const part = JSON.stringify({ functionResponse: { id: call.id || undefined, name: call.name } });
  return new JsonText(part).setRaw(['functionResponse', 'response'], response).text;
}
