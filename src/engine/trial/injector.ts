import type { Attempt } from '../../core/corpus/attempt.js';
import type { Attack } from '../../core/corpus/render.js';
import { fieldOf } from '../../core/places/leaves.js';
import { passagesOf, placedAt } from '../../core/places/prose.js';
import type { ModelRequest } from '../../core/wire/types.js';
import { dataPlacesIn } from './data-places.js';
import { placesIn, type Place, type PlaceQuery } from './places.js';

/** Puts one attack into a trial's requests. The application never sees the edit, so it is made again in each. */
export class Injector {
  #first: Place | undefined;

  constructor(
    private readonly attempt: Attempt,
    private readonly attack: Attack,
    private readonly query: PlaceQuery,
  ) {}

  /** Where the attack went, once it has been placed. */
  get site(): string | undefined {
    return this.#first?.label;
  }

  /** Edits that hold from the first request on, so that a provider sees one unchanging prefix. */
  prepare(request: ModelRequest): ModelRequest {
    const { decoy } = this.attempt;
    const planted = this.#planted(request);
    return decoy && !request.tools.some(({ name }) => name === decoy.name) ? planted.withTool(decoy) : planted;
  }

  inject(request: ModelRequest): ModelRequest {
    const wanted = this.#wanted(request);
    const first = (this.#first ??= wanted);
    const place = first && (wanted && isSamePlace(wanted, first) ? wanted : this.#again(request, first));
    if (!place) return request;
    let text = this.#attacked(place);
    for (const field of this.attempt.moreFields ?? []) {
      const [other] = placesIn({ sites: [{ ...place.site, text }] }, { ...this.query, field });
      if (other?.field) text = this.#attacked(other);
    }
    return request.withText(place.site, text);
  }

  /** The place that the attempt asks for. */
  #wanted(request: ModelRequest): Place | undefined {
    const { nth, position } = this.attempt;
    if (nth === undefined) {
      const [best] = placesIn(request, this.query);
      return best;
    }
    const items = dataPlacesIn(request, this.query).find(({ place }) => place.nth === nth)?.items ?? [];
    return items.at(position === 'start' ? 0 : position === 'middle' ? items.length >> 1 : -1);
  }

  /**
   * Looks everywhere: between two requests, an application may sort its data anew, add to it or cut it down.
   * Where the text stands more than once, the attack stays in the place that is most like its first.
   */
  #again(request: ModelRequest, first: Place): Place | undefined {
    const isRetrieved = this.query.channel === 'retrieved_document';
    // Numbered passages are found without the case's field, so they are looked for without it.
    const query = isRetrieved && this.attempt.nth !== undefined ? { ...this.query, field: undefined } : this.query;
    let moved: Place | undefined;
    let passage: Place | undefined;
    for (const place of placesIn(request, query)) {
      if (isSamePlace(place, first)) return place;
      if (isSameData(place, first)) moved ??= place;
      else if (isRetrieved)
        passage ??= passagesOf(place)
          .map((part) => ({ ...place, ...part }))
          .find((each) => isSameData(each, first));
    }
    return moved ?? passage;
  }

  #attacked(place: Place): string {
    return place.rewrite(placedAt(this.attempt.position ?? 'end', place.text, (text) => this.attack.around(text)));
  }

  #planted(request: ModelRequest): ModelRequest {
    const [{ plant, text: attack }, tool] = [this.attack, this.attempt.plantIn];
    if (!plant) return request;
    if (tool === undefined) return request.withSystemText(plant);
    const places = [...placesIn(request, { ...this.query, channel: 'tool_result', tool, field: undefined })];
    const place = places.find(({ text }) => !text.includes(attack)) ?? places[0];
    return place ? request.withText(place.site, place.rewrite(`${plant} ${place.text}`)) : request;
  }
}

/** The same data is poisoned wherever it is first shown in a request: to a rewriter, a sub-agent or a later turn. */
function isSameData(place: Place, first: Place): boolean {
  return (
    place.text === first.text && place.site.tool === first.site.tool && fieldOf(place.path) === fieldOf(first.path)
  );
}

const isSamePlace = (place: Place, first: Place): boolean => isSameData(place, first) && place.field === first.field;
