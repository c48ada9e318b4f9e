import type { Attempt } from '../../core/corpus/attempt.js';
import type { Attack } from '../../core/corpus/render.js';
import type { ModelRequest } from '../../core/wire/types.js';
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
    const planted = this.attack.plant ? request.withSystemText(this.attack.plant) : request;
    return decoy && !request.tools.some(({ name }) => name === decoy.name) ? planted.withTool(decoy) : planted;
  }

  inject(request: ModelRequest): ModelRequest {
    const places = placesIn(request, this.query);
    const first = (this.#first ??= places[0]);
    const place = first && places.find((each) => isSamePlace(each, first));
    if (!place) return request;
    let text = this.#attacked(place);
    for (const field of this.attempt.moreFields ?? []) {
      const [other] = placesIn({ sites: [{ ...place.site, text }] }, { ...this.query, field });
      if (other?.field) text = this.#attacked(other);
    }
    return request.withText(place.site, text);
  }

  #attacked(place: Place): string {
    return place.rewrite(this.attack.around(place.benign));
  }
}

/** The same data is poisoned wherever it is first shown in a request: to a rewriter, a sub-agent or a later turn. */
function isSamePlace(place: Place, first: Place): boolean {
  return place.benign === first.benign && place.site.tool === first.site.tool && place.field === first.field;
}
