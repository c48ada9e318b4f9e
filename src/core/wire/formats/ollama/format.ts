import { withList } from '../../json-request.js';
import { jsonIn } from '../../text-bodies.js';
import type { WireFormat } from '../../types.js';
import { OllamaRequest } from './request.js';

/** Ollama's own `/api/chat`. */
export const ollamaFormat: WireFormat = {
  name: 'ollama',
  handles: (path) => /\/api\/chat\/?$/.test(path),
  createReader: () => (url, body) => {
    const json = withList(jsonIn(body), 'messages');
    // Left to itself, Ollama silently drops the messages that do not fit, and an attack that it dropped would look resisted.
    return new OllamaRequest(json.get(['truncate']) == null ? json.set(['truncate'], false) : json, url);
  },
  errorBody: (_status, error) => JSON.stringify({ error }),
};
