import { chatFormat } from '../chat/format.js';
import { textIn } from '../../text-bodies.js';
import type { WireFormat } from '../../types.js';
import { ProviderMemory } from './memory.js';
import { ResponsesRequest } from './request.js';

/** OpenAI Responses, under any prefix: Azure and compatible servers included. */
export const responsesFormat: WireFormat = {
  name: 'responses',
  handles: (path) => /\/responses\/?$/.test(path),
  createReader() {
    const memory = new ProviderMemory();
    return (url, body) => ResponsesRequest.read(url, textIn(body), memory);
  },
  errorBody: chatFormat.errorBody,
};
