import { pathOf } from '../../../../../base/http.js';

const OPERATION = /\/(converse|converse-stream|invoke|invoke-with-response-stream)$/;
const BEFORE_MODEL = '/model/';

export interface BedrockRoute {
  model: string;
  api: 'converse' | 'invoke';
  isStreamed: boolean;
}

/** Where the model's id is. An ARN holds slashes, and SDKs differ in which of its characters they escape. */
function placesIn(url: string): { from: number; to: number; operation: string } | undefined {
  const path = pathOf(url);
  const operation = OPERATION.exec(path)?.[1];
  if (!operation) return undefined;
  const to = path.length - operation.length - 1;
  const start = path.lastIndexOf(BEFORE_MODEL, to - BEFORE_MODEL.length);
  return start < 0 ? undefined : { from: start + BEFORE_MODEL.length, to, operation };
}

/** Bedrock has the model, and whether to stream, in the path alone. */
export function bedrockRouteOf(url: string): BedrockRoute | undefined {
  const places = placesIn(url);
  return (
    places && {
      model: decoded(url.slice(places.from, places.to)),
      api: places.operation.startsWith('converse') ? 'converse' : 'invoke',
      isStreamed: places.operation.endsWith('stream'),
    }
  );
}

export function bedrockUrlFor(url: string, model: string): string {
  const places = placesIn(url);
  return places ? url.slice(0, places.from) + encodeURIComponent(model) + url.slice(places.to) : url;
}

const decoded = (id: string): string => id.replace(/%3A/gi, ':').replace(/%2F/gi, '/');
