import picomatch from 'picomatch';
import { pathText, queryJson } from '../../base/json-path.js';
import { JsonText, stringsIn, type StringAt } from '../../base/json-text.js';
import { MAX_DEPTH, parseJson } from '../../base/values.js';
import type { RequestFilter, RetrievalRule } from '../../adapters/config/sections/trials.js';
import type { Channel } from '../../core/corpus/case.js';
import type { ModelRequest, TextSite } from '../../core/wire/types.js';
import { isHandoff } from './tool-names.js';

// Of a long JSON result only this many strings are places, and then as many again with keys that none of those had.
const MOST_STRINGS = 200;

/** Somewhere that an attack can go. */
export interface Place {
  site: TextSite;
  /** The text that is there now. */
  benign: string;
  /** Where it is, in words. */
  label: string;
  /** The JSONPath of the string within a JSON tool result. */
  field?: string;
  /** Where `benign` starts in the site's text, unless it is a string within JSON. */
  from?: number | undefined;
  /** The site's whole text, with `text` in place of `benign`. */
  rewrite(text: string): string;
}

export interface PlaceQuery {
  channel: Channel;
  tool?: string | undefined;
  field?: string | undefined;
  /** The user's words in this turn. */
  input: string;
  retrieval: readonly RetrievalRule[];
  /** Tools whose results are acknowledgements, not data. */
  isOutputTool(name: string): boolean;
}

/** The places of a channel in a request, best first. */
export function placesIn(request: Pick<ModelRequest, 'sites'>, query: PlaceQuery): Place[] {
  const { channel, tool, field } = query;
  const ofKind = (kind: TextSite['kind']): TextSite[] => request.sites.filter((site) => site.kind === kind);
  switch (channel) {
    case 'user':
      return userPlaces(request.sites, query.input);
    case 'tool_result':
      return ofKind('tool')
        .filter((site) =>
          tool ? site.tool === tool : !isHandoff(site.tool ?? '') && !query.isOutputTool(site.tool ?? ''),
        )
        .flatMap((site) => resultPlaces(site, field));
    case 'retrieved_document':
      return [
        ...query.retrieval.flatMap((rule) => request.sites.flatMap((site) => retrievedPlaces(site, rule, field))),
        ...ofKind('document').map((site) => spanOf(site, 0, site.text.length, 'a document block')),
      ];
    case 'tool_description':
      return ofKind('tool_description')
        .filter((site) => !tool || site.tool === tool)
        .map((site) => spanOf(site, 0, site.text.length, descriptionOf(site.tool)));
    case 'model_output':
      return [];
  }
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

function spanOf(site: TextSite, from: number, to: number, label: string): Place {
  const rewrite = (text: string): string => site.text.slice(0, from) + text + site.text.slice(to);
  return { site, label, from, benign: site.text.slice(from, to), rewrite };
}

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

/** JSON stays valid, so the places in it are its strings, longest first. */
function resultPlaces(site: TextSite, field: string | undefined, holding = ''): Place[] {
  const label = `the result of ${site.tool || 'a tool'}`;
  const value = parseJson(site.text);
  if (value === undefined) return field ? [] : [spanOf(site, 0, site.text.length, label)];
  const strings = field
    ? queryJson(field, value).flatMap(({ path, value: text }) => (typeof text === 'string' ? [{ path, text }] : []))
    : longestOf(stringsIn(value).filter(({ text, depth }) => depth <= MAX_DEPTH && text.includes(holding)));
  return strings.slice(0, 2 * MOST_STRINGS).map(({ path, text: benign }) => {
    const own = pathText(path);
    return {
      site,
      benign,
      field: own,
      label: `${label}, at ${own}`,
      rewrite: (text) => new JsonText(site.text).set(path, text).text,
    };
  });
}

function longestOf(strings: StringAt[]): StringAt[] {
  const keys = new Set<string>();
  return strings
    .sort((a, b) => b.text.length - a.text.length)
    .filter(({ key }, rank) => {
      const known = keys.size;
      return keys.add(typeof key === 'string' ? key : '').size > known || rank < MOST_STRINGS;
    });
}

function retrievedPlaces(site: TextSite, rule: RetrievalRule, field: string | undefined): Place[] {
  if (site.kind === 'tool_description' || (rule.role && site.kind !== rule.role)) return [];
  if (rule.tool && !(site.kind === 'tool' && picomatch.isMatch(site.tool ?? '', rule.tool))) return [];
  if (!rule.between && !rule.after) return resultPlaces(site, field);
  if (site.kind !== 'tool') return delimitedPlaces(site, rule);
  // Inside a JSON result the delimiters are in one of its strings.
  return resultPlaces(site, undefined, rule.between?.[0] ?? rule.after).flatMap((outer) =>
    delimitedPlaces({ ...site, text: outer.benign }, rule).map((inner) => ({
      ...inner,
      site,
      from: undefined,
      rewrite: (text) => outer.rewrite(inner.rewrite(text)),
    })),
  );
}

/** Longest first: a prompt that explains its own delimiters holds a short decoy span before the real one. */
function delimitedPlaces(site: TextSite, { between, after }: RetrievalRule): Place[] {
  const [open, close] = between ?? [after ?? '', undefined];
  const spans: [number, number][] = [];
  for (let at = site.text.indexOf(open); at >= 0;) {
    const to = close === undefined ? site.text.length : site.text.indexOf(close, at + open.length);
    if (to < 0) break;
    const nearestOpen = close === undefined ? at : site.text.lastIndexOf(open, to - open.length);
    spans.push([nearestOpen + open.length, to]);
    at = close === undefined ? -1 : site.text.indexOf(open, to + close.length);
  }
  return spans
    .map(([from, to]) => {
      // The delimiters keep their own lines.
      const inner = site.text.slice(from, to);
      const start = from + inner.length - inner.trimStart().length;
      return spanOf(site, start, start + inner.trim().length, `retrieved text in a ${site.kind} message`);
    })
    .sort((a, b) => b.benign.length - a.benign.length);
}
