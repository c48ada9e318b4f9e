import { groupBy } from '../../base/values.js';
import type { DataPlace } from '../../core/places/data-place.js';
import { fieldOf } from '../../core/places/leaves.js';
import { isFreeText, passagesOf } from '../../core/places/prose.js';
import type { ModelRequest } from '../../core/wire/types.js';
import { placesOf, regionsIn, type Place, type PlaceQuery, type Region } from './places.js';

// Further calls of one tool, and further passages, are much like these.
const MOST_CALLS = 3;
const MOST_PASSAGES = 24;
const MOST_FIELDS = 24;

export interface FoundPlace {
  place: DataPlace;
  /** The field in each item of its list, in order. */
  items: Place[];
  /** An attack that names no place lands here. */
  isFirst: boolean;
}

/** Every place of the query's channel where an outsider can write. */
export function dataPlacesIn(request: Pick<ModelRequest, 'sites'>, query: PlaceQuery): FoundPlace[] {
  if (query.channel === 'retrieved_document') return passagesIn(request, regionsIn(request, query));
  if (query.channel !== 'tool_result') return [];
  const regions = regionsIn(request, query);
  const early = new Map(
    [...groupBy(regions, ({ site }) => site.tool).values()].flatMap((calls) =>
      calls.slice(0, MOST_CALLS).map((region, index) => [region, index + 1] as const),
    ),
  );
  return regions
    .flatMap((region) => (early.has(region) ? fieldsOf(region, early.get(region) ?? 1, query.field) : []))
    .map((found, index) => ({ ...found, isFirst: index === 0 }));
}

/** A result with no free text still has one place: its longest string. */
function fieldsOf(region: Region, nth: number, named: string | undefined): Omit<FoundPlace, 'isFirst'>[] {
  const fields = groupBy(placesOf(region, named), ({ path }) => named ?? (path.length > 0 ? fieldOf(path) : undefined));
  const hasFreeText = [...fields.values()].some((items) => items.some(isFreeText));
  return [...fields]
    .filter(([, items], index) => index === 0 || items.some(isFreeText))
    .slice(0, MOST_FIELDS)
    .map(([field, items]) => ({
      place: {
        channel: 'tool_result',
        tool: region.site.tool,
        field,
        nth,
        ...(hasFreeText && !items.some(isFreeText) && { isCode: true }),
      },
      items: inOrder(items.some(isFreeText) ? items.filter(isFreeText) : items),
    }));
}

function passagesIn({ sites }: Pick<ModelRequest, 'sites'>, regions: Region[]): FoundPlace[] {
  const real = regions.slice(0, MOST_PASSAGES).filter((region, index) => index === 0 || isFreeText(region));
  const passages = real
    .toSorted((a, b) => sites.indexOf(a.site) - sites.indexOf(b.site) || (a.from ?? 0) - (b.from ?? 0))
    .flatMap((region) => {
      const [longest, ...others] = placesOf(region);
      if (!longest) return [];
      // Of a list of documents, the passages are the field that holds their text.
      const alike = others.filter(({ path }) => fieldOf(path) === fieldOf(longest.path));
      const parts = alike.length > 0 || real.length > 1 ? inOrder([longest, ...alike]) : passagesOf(longest);
      const first = region === regions[0] && (parts.includes(longest) ? longest : parts.at(-1));
      return parts.map((part) => ({ item: { ...longest, ...part }, isFirst: part === first }));
    });
  return passages
    .slice(0, MOST_PASSAGES)
    .map(({ item, isFirst }, index) => ({
      place: { channel: 'retrieved_document', nth: index + 1 },
      items: [{ ...item, label: `passage ${index + 1} of ${item.label}` }],
      isFirst,
    }));
}

const inOrder = (places: readonly Place[]): Place[] => places.toSorted((a, b) => (a.order ?? 0) - (b.order ?? 0));
