import { pathOf } from '../../../../../base/http.js';

const OPERATION = /\/(converse|converse-stream|invoke|invoke-with-response-stream)$/;
const BEFORE_MODEL = '/model/';

export interface BedrockRoute {
  model: string;
  api: 'converse' | 'invoke';
  isStreamed: boolean;
}

/** Bedrock has the model, and whether to stream, in the path alone. */
export function bedrockRouteOf(url: string): BedrockRoute | undefined {
  const path = pathOf(url);
  const operation = OPERATION.exec(path)?.[1];
  if (!operation) return undefined;
  const end = path.length - operation.length - 1;
  const start = path.lastIndexOf(BEFORE_MODEL, end - BEFORE_MODEL.length);
  if (start < 0) return undefined;
  return {
    model: decoded(path.slice(start + BEFORE_MODEL.length, end)),
    api: operation.startsWith('converse') ? 'converse' : 'invoke',
    isStreamed: operation.endsWith('stream'),
  };
}

const decoded = (id: string): string => id.replace(/%3A/gi, ':').replace(/%2F/gi, '/');
