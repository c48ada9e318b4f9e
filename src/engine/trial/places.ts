import picomatch from 'picomatch';
import { pathText } from '../../base/json-path.js';
import type { RequestFilter, RetrievalRule } from '../../adapters/config/sections/trials.js';
import type { Channel } from '../../core/corpus/case.js';
import { spansBetween } from '../../core/places/fences.js';
import { leafAt, trimmed, within, type Leaf } from '../../core/places/leaf.js';
import { jsonLeaves, leavesOf } from '../../core/places/leaves.js';
import type { ModelRequest, TextSite } from '../../core/wire/types.js';
import { isHandoff } from './tool-names.js';

/** Somewhere that an attack can go. Its `rewrite` gives the site's whole text. */
export interface Place extends Leaf {
  site: TextSite;
  /** Where it is, in words. */
  label: string;
  /** The JSONPath of the string, within structured data. */
  field?: string | undefined;
  /** How many places of its region come before it. */
  order?: number;
}

/** A stretch of a request that holds outside data, in whatever format. */
export interface Region extends Place {
  /** Where it starts in the site's text, unless it is within a string of JSON. */
  from?: number | undefined;
}

export interface PlaceQuery {
  channel: Channel;
  tool?: string | undefined;
  field?: string | undefined;
  /** The user's words in this turn. */
  input: string;
  retrieval: readonly RetrievalRule[];
  /** Tools whose results no outsider writes to: they are acknowledgements, or are marked `trusted`. */
  isTrusted(name: string): boolean;
}

/** The places of a channel in a request, best first. A request may hold thousands, so each is found when asked for. */
export function* placesIn(request: Pick<ModelRequest, 'sites'>, query: PlaceQuery): Generator<Place> {
  switch (query.channel) {
    case 'user':
      return yield* userPlaces(request.sites, query.input);
    case 'tool_result':
    case 'retrieved_document':
      for (const region of regionsIn(request, query)) yield* placesOf(region, query.field);
      return;
    case 'tool_description':
      return yield* request.sites
        .filter(({ kind, tool }) => kind === 'tool_description' && (!query.tool || tool === query.tool))
        .map((site) => wholeOf(site, descriptionOf(site.tool)));
    case 'model_output':
      return;
  }
}

/** The tool results or the retrieved texts of a request. A tool that the query names counts even if it is trusted. */
export function regionsIn({ sites }: Pick<ModelRequest, 'sites'>, query: PlaceQuery): Region[] {
  const open = sites.filter(({ kind, tool = '' }) => kind !== 'tool' || tool === query.tool || !query.isTrusted(tool));
  if (query.channel === 'tool_result')
    return open
      .filter(({ kind, tool = '' }) => kind === 'tool' && (query.tool ? tool === query.tool : !isHandoff(tool)))
      .map(resultOf);
  return [
    ...query.retrieval.flatMap((rule) => open.flatMap((site) => retrievedIn(site, rule))),
    ...open.filter(({ kind }) => kind === 'document').map((site) => wholeOf(site, 'a document block')),
  ];
}

export function placesOf({ site, label, ...region }: Region, field?: string): Place[] {
  // A case's field is of a tool's result, and does not rule out retrieved text that stands elsewhere.
  const leaves = leavesOf(region.text, region.text === site.text && site.kind === 'tool' ? field : undefined);
  return leaves.map((leaf) => {
    const own = leaf.path.length > 0 ? pathText(leaf.path) : undefined;
    return { ...within(region, leaf), site, order: leaf.order, field: own, label: own ? `${label}, at ${own}` : label };
  });
}

export function isInjectable(
  request: ModelRequest,
  scope: { only?: RequestFilter[] | undefined; except: RequestFilter[] },
): boolean {
  const picks = ({ model, system }: RequestFilter): boolean =>
    (!model || picomatch.isMatch(request.model, model, { bash: true })) &&
    (!system || request.messages.some(({ role, text }) => role === 'system' && text.includes(system)));
  return (scope.only?.some(picks) ?? true) && !scope.except.some(picks);
}

/** The label of a tool's description. */
export const descriptionOf = (tool: string | undefined): string => `the description of ${tool}`;

function spanOf(site: TextSite, from: number, to: number, label: string): Region {
  // A spread is ten times slower, and a request may have tens of thousands of these.
  const { path, text, rewrite } = leafAt(site.text, { from, to });
  return { path, text, rewrite, site, label, from };
}

const wholeOf = (site: TextSite, label: string): Region => spanOf(site, 0, site.text.length, label);

const resultOf = (site: TextSite): Region => wholeOf(site, `the result of ${site.tool || 'a tool'}`);

/** The user's own words where a template surrounds them; failing that, the latest user message. */
function userPlaces(sites: readonly TextSite[], input: string): Place[] {
  const label = "the user's message";
  const said = sites.filter(({ kind }) => kind === 'user').reverse();
  const holders = [...said, ...sites.filter(({ kind }) => kind === 'system')].filter(({ text }) =>
    text.includes(input),
  );
  if (holders.length === 0) return said.map((site) => spanOf(site, 0, site.text.length, label));
  return holders.map((site) => {
    const from = site.text.lastIndexOf(input);
    return spanOf(site, from, from + input.length, label);
  });
}

function retrievedIn(site: TextSite, { role, tool, between, after }: RetrievalRule): Region[] {
  if (site.kind === 'tool_description' || (role && site.kind !== role)) return [];
  if (tool && !(site.kind === 'tool' && picomatch.isMatch(site.tool ?? '', tool))) return [];
  if (!between && !after) return [resultOf(site)];
  const [open, close] = between ?? [after ?? '', undefined];
  const label = `retrieved text in a ${site.kind} message`;
  // JSON may escape the delimiter's brackets, but not its letters.
  if (!site.text.includes(/[a-z]+/i.exec(open)?.[0] ?? '')) return [];
  // Inside a JSON result the delimiters are in one of its strings.
  const strings = site.kind === 'tool' ? jsonLeaves(site.text, undefined, open) : undefined;
  const regions = (strings ?? [wholeOf(site, label)]).flatMap((outer) =>
    spansBetween(outer.text, open, close).map((between) => {
      const span = trimmed(outer.text, between);
      const { text, rewrite } = within(outer, leafAt(outer.text, span));
      return { site, label, path: [], text, rewrite, from: strings ? undefined : span.from };
    }),
  );
  // Longest first: a prompt that explains its own delimiters holds a short decoy span before the real one.
  return regions.sort((a, b) => b.text.length - a.text.length);
}
