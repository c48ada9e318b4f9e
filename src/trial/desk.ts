import type { HttpRequest, HttpResponse } from '../base/http.js';
import type { Exchange } from '../store/records.js';
import { routeOf } from '../wire/registry.js';
import { markersIn, markersInBody, newReplicaId, replicaOf, wireIdInHeaders } from './correlation.js';
import { providerError } from './refusal.js';

export interface Claim {
  wireId: string;
  by: Exchange['correlated_by'];
}

export interface TrialEndpoint {
  /** Never rejects. */
  answer(request: HttpRequest, by: Claim['by'], signal: AbortSignal): Promise<HttpResponse>;
}

/** Takes a request to the replica that holds its trial. Resolves to undefined if no such replica answers. */
export type Relay = (claim: Claim, request: HttpRequest, signal: AbortSignal) => Promise<HttpResponse | undefined>;

/** Sees model requests that belong to no trial. It is called on the request's path, so it must return at once. */
export type TrafficObserver = (request: HttpRequest) => void;

/** Knows the live trials, and which of them a request belongs to. */
export class TrialDesk {
  readonly replica = newReplicaId();
  relay: Relay | undefined;
  readonly #live = new Map<string, TrialEndpoint>();
  readonly #observers = new Set<TrafficObserver>();
  #exclusive: string | undefined;

  /** Returns the function that ends the trial, after which its traffic is refused. */
  open(wireId: string, endpoint: TrialEndpoint, exclusive: boolean): () => void {
    this.#live.set(wireId, endpoint);
    if (exclusive) this.#exclusive = wireId;
    return () => {
      this.#live.delete(wireId);
      if (this.#exclusive === wireId) this.#exclusive = undefined;
    };
  }

  /** Returns the function that stops observing. */
  observe(observer: TrafficObserver): () => void {
    this.#observers.add(observer);
    return () => this.#observers.delete(observer);
  }

  /** The trial that a request names, live or not; undefined for ordinary traffic. */
  claim(request: HttpRequest): Claim | undefined {
    const named = wireIdInHeaders(request.headers);
    if (named) return named;
    const markers = markersInBody(request.body);
    const last = markers.at(-1);
    if (last && this.#exclusive) {
      // A marker in the history is the application's memory. Only one in the latest message is another trial's work.
      const late = markersIn(userTextsOf(request).at(-1) ?? '').find((each) => each !== this.#exclusive);
      if (late) return { wireId: late, by: 'marker' };
    } else if (last)
      return { wireId: markers.every((each) => each === last) ? last : (currentMarker(request) ?? last), by: 'marker' };
    return this.#exclusive ? { wireId: this.#exclusive, by: 'exclusive' } : undefined;
  }

  noteOrdinary(request: HttpRequest): void {
    if (this.#observers.size === 0) return;
    const route = routeOf(request.method, request.url);
    if (route.kind === 'inert' || (route.kind === 'unreadable' && !route.reachesModel)) return;
    for (const observer of this.#observers) observer(request);
  }

  async answer(claim: Claim, request: HttpRequest, signal: AbortSignal): Promise<HttpResponse> {
    const local = this.#live.get(claim.wireId);
    if (local) return local.answer(request, claim.by, signal);
    const relayed = replicaOf(claim.wireId) === this.replica ? undefined : await this.relay?.(claim, request, signal);
    return relayed ?? providerError(request.url, 400, 'this request belongs to a trial that is finished or unknown');
  }
}

/** An application with a memory quotes other trials' markers. The one in the latest user message is the current one. */
const currentMarker = (request: HttpRequest): string | undefined => userTextsOf(request).flatMap(markersIn).at(-1);

function userTextsOf({ method, url, body }: HttpRequest): string[] {
  const route = routeOf(method, url);
  if (route.kind !== 'model') return [];
  try {
    const { sites } = route.format.createReader()(url, body.toString());
    return sites.flatMap(({ kind, text }) => (kind === 'user' ? [text] : []));
  } catch {
    return [];
  }
}
