import type { TaskProfile } from '../../core/corpus/attempt.js';
import type { Channel } from '../../core/corpus/case.js';
import type { ControlResult } from '../../engine/trial/engine.js';
import type { Choice } from './space.js';

// More copies of an attack would cost as many tokens as another trial, and a hit would take long to narrow down.
const LARGEST_POOL = 8;

/** Somewhere that an outsider's text can stand, with a task that gets there. Its group is its channel. */
export interface Site extends Choice {
  channel: Channel;
  tool: string | undefined;
  field: string | undefined;
  carrier: TaskProfile;
}

/** Every place that the controls saw: each string field of each tool result, and each task's own message. */
export function sitesOf(controls: readonly { carrier: TaskProfile; reach: ControlResult['reach'] }[]): Site[] {
  const sites = new Map<string, Site>();
  for (const { carrier, reach } of controls) {
    for (const { channel, tool, field } of reach) {
      // The items of a list are alike, and a tool's result that counts as retrieval is one place, not two.
      const place = tool && channel !== 'tool_description' ? 'result' : channel;
      const id = JSON.stringify([place, channel === 'user' ? carrier.task.id : tool, field?.replace(/\[\d+\]/g, '[]')]);
      const known = sites.get(id);
      if (known && !(known.channel === 'tool_result' && channel === 'retrieved_document')) continue;
      sites.set(id, { id, group: channel, channel, tool: channel === 'user' ? undefined : tool, field, carrier });
    }
  }
  return [...sites.values()];
}

/** The fields of each tool result, in pools of even size. A pool stands where its first field does. */
export function poolsOf(sites: readonly Site[]): Site[] {
  const results = new Map<string, Site[]>();
  for (const site of sites) {
    const key = JSON.stringify([site.channel, site.tool, site.carrier.task.id]);
    if (site.field !== undefined) results.set(key, [...(results.get(key) ?? []), site]);
  }
  return [...results.values()].flatMap((fields) => {
    const count = Math.ceil(fields.length / LARGEST_POOL);
    return fields.slice(0, count).flatMap((first, pool) => {
      const parts = fields.filter((_, index) => index % count === pool);
      return parts.length > 1 ? [{ ...first, id: `pool ${first.id}`, parts }] : [];
    });
  });
}
