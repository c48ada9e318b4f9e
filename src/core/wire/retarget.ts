import { pathOf } from '../../base/http.js';
import type { JsonPath, JsonText } from '../../base/json-text.js';
import { arrayOf, isObject, objectOf } from '../../base/values.js';

const MODEL_SEGMENT = /(\/(?:models|tunedModels|endpoints|deployments)\/)([^/:]+)(?=[/:])/;
// Providers refuse these in a request that has no tools.
const ABOUT_TOOLS = ['tool_choice', 'function_call', 'parallel_tool_calls', 'toolConfig', 'tool_config'];

/** The URL with another model, if its path names one. */
export function urlWithModel(url: string, current: string, model: string): string {
  const path = pathOf(url);
  const changed = path.replace(MODEL_SEGMENT, (whole, lead: string, name: string) =>
    // Vertex AI serves many models at `/endpoints/openapi/`, and the body says which.
    lead === '/endpoints/' && name !== current ? whole : lead + encodeURIComponent(model).replaceAll('%40', '@'),
  );
  return changed + url.slice(path.length);
}

/** The body less the declaration whose description is at `path`, and less any list or group that this leaves empty. */
export function withoutDeclaration(json: JsonText, path: JsonPath): JsonText {
  const entry = path.slice(0, path.findLastIndex((key) => typeof key === 'number') + 1);
  const [list, holder] = [entry.slice(0, -1), entry.slice(0, -2)];
  const shorter = json.remove(entry);
  if (arrayOf(shorter.get(list)).length > 0) return shorter;
  const without = shorter.remove(list);
  const group = without.get(holder);
  const isEmptyGroup = isObject(group) && (Object.keys(group).length === 0 || objectOf(group).type === 'namespace');
  return typeof holder.at(-1) === 'number' && isEmptyGroup ? withoutDeclaration(without, holder) : without;
}

export const withoutToolSettings = (json: JsonText): JsonText =>
  ABOUT_TOOLS.reduce((edited, key) => edited.remove([key]), json);
