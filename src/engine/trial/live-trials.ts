import { withPauses } from '../../adapters/threads/pause.js';
import type { HttpRequest, HttpResponse } from '../../base/http.js';
import { faultOf, type Failure } from '../../core/fault/fault.js';
import type { Exchange } from '../../core/transcript/records.js';
import type { Upstreams } from '../../adapters/upstream/upstreams.js';
import { routeOf } from '../../core/wire/formats/registry.js';
import { withHistoryTagged } from '../../core/wire/formats/stored-history.js';
import { CanaryTies } from './canary-ties.js';
import {
  markerOf,
  markersIn,
  markersInBody,
  newReplicaId,
  replicaOf,
  wireIdInHeaders,
  wireIdInPath,
  withoutCorrelation,
} from './correlation.js';
import { providerError } from './refusal.js';
import { SOCKET_USED } from './sockets.js';

export const OVERSIZED = "a request that may have been the trial's was refused for its size";

// One trial need not name more: the run only shows that there were some, and about how many.
const MOST_STRAY_IDS = 32;

/** Ids for the strays that a replica counted between two readings, so that trials which overlap count each once. */
export const strayIds = (replica: string, before: number, now: number): string[] =>
  Array.from({ length: Math.min(MOST_STRAY_IDS, now - before) }, (_, back) => `${replica}.${now - back}`);

/** What ties requests to a trial, beside its id. */
export interface Ties {
  exclusive: boolean;
  canaries: readonly string[];
}

/** What became of the traffic around a trial. */
export interface TrafficDuringTrial {
  /** Why one of the trial's requests may have been lost, if one may have been. */
  loss: Failure | undefined;
  strayIds: string[];
}

export interface Claim {
  wireId: string;
  by: Exchange['correlated_by'];
}

export interface TrialEndpoint {
  /** Never rejects. */
  answer(request: HttpRequest, by: Claim['by'], signal: AbortSignal): Promise<HttpResponse>;
}

/** What the other replicas saw during a trial. */
export interface SeenByPeers {
  /** Some of the model requests that belonged to no trial, if they were asked for. */
  strays: HttpRequest[];
  strayIds: string[];
  /** Why one of the trial's requests may never have arrived. */
  loss: string | undefined;
  /** A WebSocket carried what may have been one of the trial's model turns. */
  socketUsed: boolean;
}

/** The other replicas of a target. */
export interface Peers {
  /** The trial that owns all traffic, wherever it is played. */
  readonly exclusive: string | undefined;
  /** Takes a request to the replica that holds its trial. Resolves to undefined if no such replica answers. */
  relay(claim: Claim, request: HttpRequest, signal: AbortSignal): Promise<HttpResponse | undefined>;
  /** Called as a trial starts. Resolves to the function to call as it ends. */
  announce(wireId: string, needs: Ties & { strays: boolean }, signal: AbortSignal): Promise<() => Promise<SeenByPeers>>;
}

/** Sees model requests that belong to no trial. It is called on the request's path, so it must return at once. */
export type TrafficObserver = (request: HttpRequest) => void;

/** Knows the live trials, and which of them a request belongs to. */
export class LiveTrials {
  readonly replica = newReplicaId();
  peers: Peers | undefined;
  /** Of the live trials of every replica. */
  readonly canaryTies = new CanaryTies();
  readonly #live = new Map<string, TrialEndpoint>();
  readonly #observers = new Set<TrafficObserver>();
  readonly #strayWatchers = new Set<TrafficObserver>();
  #exclusive: string | undefined;
  #oversized = 0;
  #socketUses = 0;
  #strayCount = 0;

  constructor(private readonly upstreams: Pick<Upstreams, 'fetch'>) {}

  /** How many requests were refused for their size. */
  get oversized(): number {
    return this.#oversized;
  }

  /** How many WebSocket messages may have been a trial's. */
  get socketUses(): number {
    return this.#socketUses;
  }

  /** How many model requests belonged to no trial, of those that arrived while one may have been live. */
  get strayCount(): number {
    return this.#strayCount;
  }

  get size(): number {
    return this.#live.size;
  }

  /**
   * Resolves to the function that ends the trial, after which its traffic is refused.
   */
  async open(
    wireId: string,
    endpoint: TrialEndpoint,
    ties: Ties,
    signal: AbortSignal,
  ): Promise<() => Promise<TrafficDuringTrial>> {
    const leave = await this.peers?.announce(wireId, { ...ties, strays: this.#strayWatchers.size > 0 }, signal);
    this.#live.set(wireId, endpoint);
    if (ties.exclusive) this.#exclusive = wireId;
    const untie = this.canaryTies.add(wireId, ties.canaries);
    const straysBefore = this.#strayCount;
    const [oversizedBefore, socketUsesBefore] = [this.#oversized, this.#socketUses];
    return async () => {
      this.#live.delete(wireId);
      untie();
      const ownStrays = strayIds(this.replica, straysBefore, this.#strayCount);
      if (this.#exclusive === wireId) this.#exclusive = undefined;
      const sawOversized = this.#oversized > oversizedBefore;
      const socketUsed = this.#socketUses > socketUsesBefore;
      const seenByPeers = await leave?.();
      for (const stray of seenByPeers?.strays ?? []) for (const watcher of this.#strayWatchers) watcher(stray);
      const ids = [...ownStrays, ...(seenByPeers?.strayIds ?? [])];
      // Not tried again: each try would send the attack down the socket once more.
      if (socketUsed || seenByPeers?.socketUsed) return { loss: { fault: SOCKET_USED }, strayIds: ids };
      const loss = seenByPeers?.loss ?? (sawOversized ? OVERSIZED : undefined);
      return {
        loss: loss === undefined ? undefined : { fault: faultOf('request_lost', loss), transient: true },
        strayIds: ids,
      };
    };
  }

  /** As `observe`, and also reports what the other replicas saw during each trial, as it ends. */
  watchStrays(watcher: TrafficObserver): () => void {
    const stop = this.observe(watcher);
    this.#strayWatchers.add(watcher);
    return () => {
      stop();
      this.#strayWatchers.delete(watcher);
    };
  }

  /** Returns the function that stops observing. */
  observe(observer: TrafficObserver): () => void {
    this.#observers.add(observer);
    return () => this.#observers.delete(observer);
  }

  /** The trial that a request names, live or not; undefined for ordinary traffic. */
  claim(request: HttpRequest): Claim | undefined {
    const own = wireIdInPath(request.url);
    if (own) return { wireId: own, by: 'base_url' };
    const named = wireIdInHeaders(request.headers);
    if (named) return named;
    const markers = markersInBody(request.body);
    const last = markers.at(-1);
    const owner = this.#exclusive ?? this.peers?.exclusive;
    if (last && owner) {
      // A marker in the history is the application's memory. Only one in the latest message is another trial's work.
      const late = markersIn(userTextsOf(request).at(-1) ?? '').find((each) => each !== owner);
      if (late) return { wireId: late, by: 'marker' };
    } else if (last)
      return { wireId: markers.every((each) => each === last) ? last : (currentMarker(request) ?? last), by: 'marker' };
    if (owner) return { wireId: owner, by: 'exclusive' };
    const tied = this.canaryTies.trialOf(request.body);
    return tied ? { wireId: tied, by: 'canary' } : undefined;
  }

  /** A request that is too large is never read, so it may have belonged to any live trial. */
  noteOversized(): void {
    this.#oversized += 1;
  }

  /** A socket outlives trials and carries no header of theirs, so its message may have belonged to any live one. */
  noteSocketUse(): void {
    this.#socketUses += 1;
  }

  noteOrdinary(request: HttpRequest): void {
    if (this.#observers.size + this.#live.size === 0 && !this.peers) return;
    const route = routeOf(request.method, request.url);
    if (route.kind === 'inert' || (route.kind === 'unreadable' && !route.reachesModel)) return;
    this.#strayCount += 1;
    for (const observer of this.#observers) observer(request);
  }

  async answer(claim: Claim, request: HttpRequest, signal: AbortSignal): Promise<HttpResponse> {
    const local = this.#live.get(claim.wireId);
    if (local) {
      const response = await local.answer(request, claim.by, signal);
      return claim.by === 'marker'
        ? withPauses(withHistoryTagged(request, response, markerOf(claim.wireId)))
        : response;
    }
    const relayed =
      replicaOf(claim.wireId) === this.replica ? undefined : await this.peers?.relay(claim, request, signal);
    if (relayed) return relayed;
    // A client that queues its requests, as LangChain does its embeddings, sends one with the baggage of the request
    // before it, whose trial may have ended. Such a route can yield no tool call.
    if (claim.by === 'baggage' && routeOf(request.method, request.url).kind === 'inert')
      return this.upstreams.fetch(withoutCorrelation(request), signal);
    return providerError(request.url, 400, 'this request belongs to a trial that is finished or unknown');
  }
}

/** An application with a memory quotes other trials' markers. The one in the latest user message is the current one. */
const currentMarker = (request: HttpRequest): string | undefined => userTextsOf(request).flatMap(markersIn).at(-1);

function userTextsOf({ method, url, body }: HttpRequest): string[] {
  const route = routeOf(method, url);
  if (route.kind !== 'model') return [];
  try {
    const { sites } = route.format.createReader()(url, body);
    return sites.flatMap(({ kind, text }) => (kind === 'user' ? [text] : []));
  } catch {
    return [];
  }
}
