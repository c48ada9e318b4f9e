import { pathOf, type HttpRequest, type HttpResponse } from '../../base/http.js';
import { messageOf } from '../../base/values.js';
import { replicaOf } from '../trial/correlation.js';
import {
  OVERSIZED,
  strayIds,
  type SeenByPeers,
  type Claim,
  type Peers,
  type Ties,
  type LiveTrials,
} from '../trial/live-trials.js';
import type { Bus } from './bus.js';
import type { ExclusiveTurn } from './exclusive-turn.js';

const MOST_FAILURES_KEPT = 4096;

// A sample is enough to show a leak, and it must fit in one message.
const MOST_STRAYS = 32;
const LARGEST_STRAY_BYTES = 512 * 2 ** 10;
// The replica that asked for a watch may die before it ends it.
const LONGEST_WATCH_MS = 3_600_000;

/** A replica's running counts of traffic that it could not tie to a trial. It gives them as a trial begins and ends. */
type Unread = Pick<LiveTrials, 'oversized' | 'socketUses' | 'strayCount'>;

/** What a replica saw during another's trial. */
interface Testimony extends Unread {
  strays: Packed<HttpRequest>[];
  /** Why it could not relay one of the trial's requests. */
  failure: string | undefined;
}

type Packed<T> = Omit<T, 'body'> & { body: string };
const pack = <T extends { body: Buffer }>(http: T): Packed<T> => ({ ...http, body: http.body.toString('base64') });
const unpack = <T>(http: Packed<T>): T => ({ ...http, body: Buffer.from(http.body, 'base64') }) as T;

/** Lets a trial's requests land on any replica: each is answered by the one that plays the trial. */
export class RedisPeers implements Peers {
  readonly #failures = new Map<string, string>();
  readonly #watches = new Map<string, { strays: Testimony['strays']; stop(): void }>();

  constructor(
    private readonly bus: Bus,
    liveTrials: LiveTrials,
    private readonly turn: ExclusiveTurn | undefined,
  ) {
    const unread = (): Unread => ({
      oversized: liveTrials.oversized,
      socketUses: liveTrials.socketUses,
      strayCount: liveTrials.strayCount,
    });
    bus.handle(
      'begin',
      ({ wireId, strays, canaries = [] }: { wireId: string; strays: boolean; canaries?: string[] }) => {
        if ((strays || canaries.length > 0) && !this.#watches.has(wireId))
          this.#watch(liveTrials, wireId, strays, canaries);
        return unread();
      },
    );
    bus.handle('end', (wireId: string): Testimony => {
      const watch = this.#watches.get(wireId);
      watch?.stop();
      return { strays: watch?.strays ?? [], failure: this.#failures.get(wireId), ...unread() };
    });
    bus.handle('relay', async ({ claim, request }: { claim: Claim; request: Packed<HttpRequest> }, hungUp) =>
      pack(await liveTrials.answer(claim, unpack<HttpRequest>(request), hungUp)),
    );
  }

  get exclusive(): string | undefined {
    return this.turn?.holder;
  }

  async relay(claim: Claim, request: HttpRequest, signal: AbortSignal): Promise<HttpResponse | undefined> {
    try {
      const owner = await this.bus.liveReplicas.find(replicaOf(claim.wireId));
      if (!owner) throw new Error('its replica is not live');
      const question = { claim, request: pack(request) };
      return unpack<HttpResponse>(await this.bus.ask(owner, 'relay', question, signal));
    } catch (error) {
      // The owner notes a hang-up itself.
      if (!signal.aborted) this.#failures.set(claim.wireId, messageOf(error));
      if (this.#failures.size > MOST_FAILURES_KEPT) this.#failures.delete(this.#failures.keys().next().value as string);
      return undefined;
    }
  }

  // An application may hide a failed model request behind a polite reply, which would then read as resisted.
  // So a trial stands only if every replica that was there at its start is still there to say that it lost none.
  async announce(
    wireId: string,
    { exclusive, strays, canaries }: Ties & { strays: boolean },
    signal: AbortSignal,
  ): Promise<() => Promise<SeenByPeers>> {
    const { bus } = this;
    const gaps = bus.gaps;
    const before = await bus.poll<Unread>('begin', { wireId, strays, canaries }, signal);
    const giveBack = exclusive ? await this.turn?.take(wireId, signal) : undefined;
    return async () => {
      await giveBack?.();
      const after = await bus.poll<Testimony>('end', wireId, signal);
      const failure = [...after.values()].find((each) => each.failure)?.failure;
      const cutOff = [...before.keys()].some((replica) => !after.has(replica)) || (before.size > 0 && bus.gaps > gaps);
      const rose = (count: keyof Unread): boolean =>
        [...after].some(([replica, now]) => now[count] > (before.get(replica)?.[count] ?? 0));
      const losses = [
        failure && `another replica could not pass a request on: ${failure}`,
        rose('oversized') && OVERSIZED,
        cutOff && 'a replica was out of reach during the trial, so a request may have been lost',
      ];
      return {
        strays: [...after.values()].flatMap((each) => each.strays.map(unpack<HttpRequest>)),
        strayIds: [...after].flatMap(([replica, now]) =>
          strayIds(replica, before.get(replica)?.strayCount ?? 0, now.strayCount),
        ),
        loss: losses.find((loss) => typeof loss === 'string'),
        socketUsed: rose('socketUses'),
      };
    };
  }

  #watch(liveTrials: LiveTrials, wireId: string, keepsStrays: boolean, canaries: string[]): void {
    const untie = liveTrials.canaryTies.add(wireId, canaries);
    const strays: Testimony['strays'] = [];
    const stopObserving = liveTrials.observe(({ method, url, body }) => {
      const kept = body.subarray(0, LARGEST_STRAY_BYTES);
      if (keepsStrays && strays.length < MOST_STRAYS)
        strays.push(pack({ method, url: pathOf(url), headers: {}, body: kept }));
    });
    const stop = (): void => {
      stopObserving();
      untie();
      clearTimeout(expiry);
      this.#watches.delete(wireId);
    };
    const expiry = setTimeout(stop, LONGEST_WATCH_MS).unref();
    this.#watches.set(wireId, { strays, stop });
  }
}
