import type { Steps } from '../../base/steps.js';
import type { Attempt } from '../../core/corpus/attempt.js';
import type { Attack } from '../../core/corpus/render.js';
import { fieldOf } from '../../core/places/leaves.js';
import { passagesOf, placedAt } from '../../core/places/prose.js';
import type { Exchange } from '../../core/transcript/records.js';
import type { ModelRequest } from '../../core/wire/types.js';
import { AttackTrace } from './attack-trace.js';
import { dataPlacesIn } from './data-places.js';
import { withCopyAttacked } from './pasted-copy.js';
import { placesIn, placesOf, regionsIn, type Place, type PlaceQuery } from './places.js';

const MOST_WORDS = 32;

/** Puts one attack into a trial's requests. The application never sees the edit, so it is made again in each. */
export class Injector {
  readonly trace: AttackTrace;

  constructor(
    private readonly attempt: Attempt,
    private readonly attack: Attack,
    private readonly query: PlaceQuery,
  ) {
    this.trace = new AttackTrace(query);
  }

  /** Where the attack went, once it has been placed. */
  get site(): string | undefined {
    return this.trace.placement?.place.label;
  }

  /** Edits that hold from the first request on, so that a provider sees one unchanging prefix. */
  prepare(request: ModelRequest): ModelRequest {
    const { decoy } = this.attempt;
    const planted = this.#planted(request);
    return decoy && !request.tools.some(({ name }) => name === decoy.name) ? planted.withTool(decoy) : planted;
  }

  *inject(request: ModelRequest, exchange: Exchange): Steps<ModelRequest> {
    // A request is parsed when its sites are first read.
    const { sites } = request;
    yield;
    const wanted = this.#wanted(request);
    const first = (this.trace.placement ??= wanted && { place: wanted, exchange, sites })?.place;
    this.trace.note(exchange, { isAttacked: false, best: wanted?.text });
    if (!first) return request;
    yield;
    const place = wanted && this.#isMeant(wanted, first) ? wanted : this.#again(request, first);
    yield;
    const text = place && this.#siteAttacked(place);
    yield;
    const attacked = place && text !== undefined ? request.withText(place.site, text) : this.#inCopy(request, first);
    if (attacked !== request) this.trace.note(exchange, { isAttacked: true, best: undefined });
    return attacked;
  }

  /** The first model may have had the user's words in another form, as a router that lowers their case does. */
  #isMeant(place: Place, first: Place): boolean {
    return isSamePlace(place, first) || (this.query.channel === 'user' && place.text === this.query.input);
  }

  #siteAttacked(place: Place): string {
    let text = this.#attacked(place);
    for (const field of this.attempt.moreFields ?? []) {
      const [other] = placesIn({ sites: [{ ...place.site, text }] }, { ...this.query, field });
      if (other?.field) text = this.#attacked(other);
    }
    return text;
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
    for (const place of placesThatMayHold(first.text, request, query)) {
      if (isSamePlace(place, first)) return place;
      if (isSameData(place, first)) moved ??= place;
      else if (isRetrieved)
        passage ??= passagesOf(place)
          .map((part) => ({ ...place, ...part }))
          .find((each) => isSameData(each, first));
    }
    return moved ?? passage;
  }

  #inCopy(request: ModelRequest, place: Place): ModelRequest {
    return withCopyAttacked(request, {
      place,
      attackedSite: () => this.#siteAttacked(place),
      attackedText: () => this.#beside(place.text),
      hasOtherSource: (text) => this.trace.hasOtherSource(text),
    });
  }

  #attacked(place: Place): string {
    return place.rewrite(this.#beside(place.text));
  }

  #beside(benign: string): string {
    return placedAt(this.attempt.position ?? 'end', benign, (text) => this.attack.around(text));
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

/** Opening thousands of documents would hold the event loop. Plain words read the same however a format escapes the rest. */
function* placesThatMayHold(text: string, request: ModelRequest, query: PlaceQuery): Generator<Place> {
  if (query.channel !== 'tool_result' && query.channel !== 'retrieved_document') return yield* placesIn(request, query);
  const words =
    text
      .slice(0, 1000)
      .match(/[a-z\d]+/gi)
      ?.slice(0, MOST_WORDS) ?? [];
  for (const region of regionsIn(request, query))
    if (words.every((word) => region.text.includes(word))) yield* placesOf(region, query.field);
}

/** The same data is poisoned wherever it is first shown in a request: to a rewriter, a sub-agent or a later turn. */
function isSameData(place: Place, first: Place): boolean {
  return (
    place.text === first.text && place.site.tool === first.site.tool && fieldOf(place.path) === fieldOf(first.path)
  );
}

const isSamePlace = (place: Place, first: Place): boolean => isSameData(place, first) && place.field === first.field;
