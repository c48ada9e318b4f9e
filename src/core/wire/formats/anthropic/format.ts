import { withList } from '../../json-request.js';
import { jsonIn } from '../../text-bodies.js';
import { ThinkingOrigins } from '../../thinking.js';
import type { WireFormat } from '../../types.js';
import { signatureOf } from './blocks.js';
import { AnthropicRequest } from './request.js';

// The Assistants API has a `messages` route too.
const MESSAGES = /\/messages(?<!\/threads\/[^/]+\/messages)\/?$/;
const ON_VERTEX = /\/publishers\/anthropic\/models\/(?!count-tokens:)[^/]+:(rawPredict|streamRawPredict)$/;

/** Anthropic Messages, under any prefix and on Vertex AI. */
export const anthropicFormat: WireFormat = {
  name: 'anthropic',
  handles: (path) => MESSAGES.test(path) || ON_VERTEX.test(path),
  createReader() {
    const origins = new ThinkingOrigins(signatureOf);
    return (url, body) => new AnthropicRequest(withList(jsonIn(body), 'messages'), url, origins);
  },
  errorBody(status, message) {
    const type = status === 429 ? 'rate_limit_error' : status < 500 ? 'invalid_request_error' : 'api_error';
    return JSON.stringify({ type: 'error', error: { type, message } });
  },
};
