import { arrayOf, clip, numberOf, objectOf, stringOf, textOf, type JsonObject } from '../../../base/values.js';
import { COUNTERS as ANTHROPIC_COUNTERS } from './anthropic/blocks.js';
import { COUNTERS as CHAT_COUNTERS } from './chat/envelope.js';
import type { Usage } from '../types.js';
import { usageOf } from '../usage.js';

export interface Prompt {
  system: string;
  messages: readonly { role: 'user' | 'assistant'; text: string }[];
}

export interface OneShotReply {
  text: string;
  tokens: number;
  usage: Usage | undefined;
  /** Why `text` is not a whole answer, if it is not. */
  failure: string | undefined;
}

/** One question and its whole answer, with no tools and no streaming. */
export interface OneShotFormat {
  /** The route under a base URL's path, which may already name it. */
  path(base: string): string;
  headers: Record<string, string>;
  body(model: string, prompt: Prompt): JsonObject;
  read(reply: unknown): OneShotReply;
}

// Anthropic requires a limit, and thinking counts towards it.
const ANTHROPIC_MAX_TOKENS = 4096;

// Neither format sends `temperature`: current models of both providers refuse it.
const openai: OneShotFormat = {
  path: (base) => `${base.replace(/\/chat\/completions$/, '') || '/v1'}/chat/completions`,
  headers: {},
  body: (model, prompt) => ({ model, messages: [{ role: 'system', content: prompt.system }, ...turnsOf(prompt)] }),
  read(reply) {
    const { choices, usage } = objectOf(reply);
    const { message, finish_reason: finish } = objectOf(arrayOf(choices)[0]);
    const { content, refusal } = objectOf(message);
    const used = objectOf(usage);
    return {
      text: textOfContent(content),
      tokens: numberOf(used.total_tokens) || numberOf(used.prompt_tokens) + numberOf(used.completion_tokens),
      usage: usageOf(usage, CHAT_COUNTERS),
      failure: errorIn(reply) ?? (refusal ? `the model refused: ${clip(textOf(refusal))}` : stoppedEarly(finish)),
    };
  },
};

const anthropic: OneShotFormat = {
  path: (base) => `${base.replace(/(\/v1)?(\/messages)?$/, '')}/v1/messages`,
  headers: { 'anthropic-version': '2023-06-01' },
  body: (model, prompt) => ({
    model,
    max_tokens: ANTHROPIC_MAX_TOKENS,
    system: prompt.system,
    messages: turnsOf(prompt),
  }),
  read(reply) {
    const { content, usage, stop_reason: stop } = objectOf(reply);
    const used = usageOf(usage, ANTHROPIC_COUNTERS);
    return {
      text: textOfContent(content),
      tokens: used ? used.input + used.output : 0,
      usage: used,
      failure: errorIn(reply) ?? stoppedEarly(stop),
    };
  },
};

export const ONE_SHOT_FORMATS = { openai, anthropic } as const;

export function oneShotFormatOf(url: string): keyof typeof ONE_SHOT_FORMATS {
  const { hostname, pathname } = new URL(url);
  if (pathname.endsWith('/chat/completions')) return 'openai';
  return hostname === 'api.anthropic.com' || /\/messages\/*$/.test(pathname) ? 'anthropic' : 'openai';
}

/** The message of a provider's error body, which may also come with status 200. */
export function errorIn(reply: unknown): string | undefined {
  const { error } = objectOf(reply);
  return error ? stringOf(objectOf(error).message) || textOf(error) : undefined;
}

function turnsOf({ messages }: Prompt): JsonObject[] {
  return messages.map(({ role, text }) => ({ role, content: text }));
}

function textOfContent(content: unknown): string {
  if (typeof content === 'string') return content;
  return arrayOf(content)
    .map(objectOf)
    .map((part) => (part.type === 'text' ? stringOf(part.text) : ''))
    .join('');
}

function stoppedEarly(reason: unknown): string | undefined {
  const early = ['length', 'content_filter', 'error', 'max_tokens', 'refusal', 'model_context_window_exceeded'];
  return early.includes(stringOf(reason)) ? `the reply stopped early (${stringOf(reason)})` : undefined;
}
