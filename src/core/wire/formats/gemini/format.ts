import { textIn } from '../../text-bodies.js';
import type { WireFormat } from '../../types.js';
import { GeminiRequest } from './request.js';

/** Gemini's `generateContent`, on Google AI and on Vertex AI. */
export const geminiFormat: WireFormat = {
  name: 'gemini',
  handles: (path) => /:(generateContent|streamGenerateContent)$/.test(path),
  createReader: () => (url, body) => GeminiRequest.read(url, textIn(body)),
  errorBody(code, message) {
    const status = code === 429 ? 'RESOURCE_EXHAUSTED' : code < 500 ? 'INVALID_ARGUMENT' : 'UNAVAILABLE';
    return JSON.stringify({ error: { code, message, status } });
  },
};
