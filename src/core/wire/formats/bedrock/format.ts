import { withList } from '../../json-request.js';
import { jsonIn } from '../../text-bodies.js';
import { ThinkingOrigins } from '../../thinking.js';
import type { WireFormat } from '../../types.js';
import { signatureOf as signatureOfThinking } from '../anthropic/blocks.js';
import { signatureOf } from './converse/blocks.js';
import { ConverseRequest } from './converse/request.js';
import { errorBody } from './transport/errors.js';
import { InvokeRequest } from './invoke.js';
import { bedrockRouteOf } from './transport/route.js';

/** Bedrock's Converse and ConverseStream. */
export const converseFormat: WireFormat = {
  name: 'converse',
  handles: (path) => bedrockRouteOf(path)?.api === 'converse',
  createReader() {
    const origins = new ThinkingOrigins(signatureOf);
    return (url, body) => {
      if (/^arn:([^:]*:){4}prompt\//.test(bedrockRouteOf(url)?.model ?? ''))
        throw new Error('it names a managed prompt, whose text and tools stay at AWS; send them in the request');
      return new ConverseRequest(withList(jsonIn(body), 'messages'), url, origins);
    };
  },
  errorBody,
};

/** Bedrock's InvokeModel, whole and streamed, where the body is Anthropic's. */
export const invokeFormat: WireFormat = {
  name: 'invoke',
  handles: (path) => bedrockRouteOf(path)?.api === 'invoke',
  createReader() {
    const origins = new ThinkingOrigins(signatureOfThinking);
    return (url, body) => {
      const json = jsonIn(body);
      if (json.get(['anthropic_version']) == null)
        throw new Error("of InvokeModel's bodies Siskin reads only Anthropic's; call other models with Converse");
      return new InvokeRequest(withList(json, 'messages'), url, origins);
    };
  },
  errorBody,
};
