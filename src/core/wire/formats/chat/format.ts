import { withList } from '../../json-request.js';
import { jsonIn } from '../../text-bodies.js';
import type { WireFormat } from '../../types.js';
import { ChatRequest } from './request.js';

/** OpenAI Chat Completions, under any prefix: Azure deployments and compatible servers included. */
export const chatFormat: WireFormat = {
  name: 'chat',
  handles: (path) => /\/chat\/completions\/?$/.test(path),
  createReader: () => (url, body) => new ChatRequest(withList(jsonIn(body), 'messages'), url),
  errorBody: (status, message) =>
    JSON.stringify({
      error: { message, type: status < 500 ? 'invalid_request_error' : 'server_error', param: null, code: 'siskin' },
    }),
};
