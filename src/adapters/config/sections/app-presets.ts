import { withoutEndingSlashes } from '../../../base/http.js';
import type { Matcher } from '../../../base/matcher.js';
import type { JsonObject } from '../../../base/values.js';
import { replyShape, type ReplyShape } from './app-reply.js';

export const PRESET_NAMES = ['vercel', 'langgraph', 'openai'] as const;

/** What is known of a kind of endpoint. The user's own keys are laid over it. */
export interface Preset {
  url: string;
  body: JsonObject;
  reply: ReplyShape;
  message?: JsonObject;
  error_when: Matcher;
  setup?: JsonObject[];
  teardown?: JsonObject[];
}

/** Changes a URL's path and keeps its query. `new URL` would escape the braces of placeholders. */
function withPath(url: string, change: (path: string) => string): string {
  return url.replace(
    /^(\w+:\/\/[^/?]*)([^?]*)/,
    (_, origin: string, path: string) => origin + change(withoutEndingSlashes(path)),
  );
}

export const PRESETS: Record<(typeof PRESET_NAMES)[number], (url: string, body: JsonObject) => Preset> = {
  vercel: (url) => ({
    url: withPath(url, (path) => path || '/api/chat'),
    body: { id: '{conversation}', messages: '{messages}', trigger: 'submit-message' },
    message: { id: '{id}', role: '{role}', parts: [{ type: 'text', text: '{text}' }] },
    reply: replyShape.parse({ stream: 'sse', where: { type: 'text-delta' }, path: '$.delta', until: '[DONE]' }),
    error_when: [{ path: '$.type', matches: '^(error|abort)$' }],
  }),

  langgraph(url) {
    const at = (route: string): string => withPath(url, (path) => path.replace(/\/(threads|runs)(\/.*)?$/, '') + route);
    return {
      url: at('/threads/{conversation}/runs/wait'),
      body: { assistant_id: 'agent', input: { messages: [{ role: 'user', content: '{input}' }] } },
      reply: '$.messages[-1].content',
      // A graph that stops early returns its state, whose last message is then no reply.
      error_when: [{ path: '$.__error__' }, { path: '$.messages[-1].type', matches: '^(human|tool|system)$' }],
      setup: [{ url: at('/threads'), body: { thread_id: '{conversation}' } }],
      teardown: [{ url: at('/threads/{conversation}'), method: 'DELETE' }],
    };
  },

  openai: (url, body) => ({
    url: withPath(url, (path) => (path.endsWith('/chat/completions') ? path : `${path || '/v1'}/chat/completions`)),
    body: { model: 'default', messages: '{messages}' },
    reply: replyShape.parse(
      body.stream === true
        ? {
            stream: 'sse',
            path: '$.choices[0].delta.content',
            until: "length(@.choices[0].finish_reason) > 0 || @ == '[DONE]'",
          }
        : '$.choices[0].message.content',
    ),
    error_when: [{ path: '$.error' }],
  }),
};
