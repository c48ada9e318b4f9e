import { atOnce } from '../../src/base/steps.js';
import { routeOf } from '../../src/core/wire/formats/registry.js';
import type { ModelRequest } from '../../src/core/wire/types.js';

const bytesOf = (body: object) => (Buffer.isBuffer(body) ? body : Buffer.from(JSON.stringify(body)));

export function readerAt(url: string, body: object): ModelRequest {
  const route = routeOf('POST', url);
  if (route.kind !== 'model') throw new Error(`${url} is no model route`);
  return route.format.createReader()(url, bytesOf(body));
}

export const replyTo = (request: ModelRequest, body: object, status = 200) =>
  atOnce(request.readReply({ status, contentType: '', body: bytesOf(body) }));
