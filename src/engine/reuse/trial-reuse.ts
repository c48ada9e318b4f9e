import { createHash } from 'node:crypto';
import { isDeepStrictEqual, promisify } from 'node:util';
import { deflateRaw, inflateRaw } from 'node:zlib';
import { headerOf, type HttpResponse } from '../../base/http.js';
import { FaultError, faultOf } from '../../core/fault/fault.js';
import { echoesHold, echoesIn, saidIn } from '../../core/reuse/echoes.js';
import type { Exchange, StoredUse } from '../../core/transcript/records.js';
import { handlesIn } from '../../core/wire/handles.js';
import type { ModelReply, ModelRequest } from '../../core/wire/types.js';
import type { Destination } from '../../adapters/upstream/upstreams.js';
import type { ReplyStore, StoredReply } from './reply-store.js';
import { keyOf, type RequestKey } from './request-key.js';

const LONGEST_REPLY_BYTES = 2 ** 21;
const START_AGAIN = faultOf(
  'request_refused',
  'this request names what a stored reply gave, so its trial starts again',
);

/** What a run lets its trials reuse. It is plain JSON. */
export interface ReuseTerms {
  run: string;
  /** The model versions that the run's controls saw. */
  versions: string[];
  voidUntil: number;
  /**
   * `all`: the stored replies, then the control's. `control`: the control's alone. `audit`: none, and what is stored is
   * compared. `none`: none, though what the provider says is still stored.
   */
  from: 'all' | 'control' | 'audit' | 'none';
}

/** What is known of one request before it is sent. */
export interface Lookup {
  /** The reply, if the provider need not be asked. */
  found?: { response: HttpResponse; from: 'control' | 'store'; ms: number };
  /** Called with the provider's reply, and whether that failed. */
  note(response: HttpResponse, reply: ModelReply, facts: { hasFailed: boolean; ms: number }): void;
}

type Unsaved = Pick<StoredReply, 'key' | 'ms' | 'content_type' | 'exact' | 'echoes'> & {
  /** Null for a reply that a filter or an odd end cut off. */
  body: Buffer | null;
  /** The reply's text and arguments, which a stream may have cut into pieces. */
  said: string;
};

const NOTHING: Lookup = { note: () => undefined };

/**
 * Answers the requests of one try of a trial from replies that were paid for, and stores the new ones. Whether a sample
 * is kept must not depend on its outcome, or a rate would drift from run to run.
 */
export class TrialReuse {
  /** A request has to go to the provider, and names something that the provider may not honour any more. */
  mustStartAgain = false;
  readonly #occurrences = new Map<string, number>();
  readonly #handles = new Set<string>();
  readonly #unsaved: Unsaved[] = [];
  /** The last stored reply that was found, whether or not it was used. */
  #met: StoredReply | undefined;
  #repeated = false;
  #passedOver = false;
  /** A stored reply to the attack, in whose place the provider was asked. */
  #redrawn: StoredReply | undefined;

  constructor(
    private readonly replies: ReplyStore,
    private readonly terms: ReuseTerms,
    private readonly task: string,
    /** Names the attempt and the sample. A control has none, and is stored for its own run alone. */
    private readonly sample?: unknown[],
  ) {}

  static ofControl(replies: ReplyStore, run: string, task: string): TrialReuse {
    return new TrialReuse(replies, { run, versions: [], voidUntil: 0, from: 'none' }, task);
  }

  /** For the try after one that must start again. */
  again(): TrialReuse {
    const next = new TrialReuse(this.replies, { ...this.terms, from: 'control' }, this.task, this.sample);
    next.#redrawn = this.#redrawn ?? (this.#repeated ? this.#met : undefined);
    return next;
  }

  /** `plain` is the request before the trial's edits, which may add a decoy or a planted secret ahead of the attack. */
  async look(
    request: ModelRequest,
    plain: ModelRequest,
    to: Destination | undefined,
    exchange: Exchange,
  ): Promise<Lookup> {
    const key = to && (await keyOf(request, to));
    if (!key) return this.#toProvider(request, NOTHING);
    // An application that asks twice wants two samples.
    const occurrence = this.#occurrences.get(key.hash) ?? 0;
    this.#occurrences.set(key.hash, occurrence + 1);
    const { run, versions, from, voidUntil } = this.terms;
    const keyIn = (scope: unknown[], { hash }: RequestKey): string =>
      createHash('sha256')
        .update(JSON.stringify([scope, hash, occurrence]))
        .digest('hex');
    const ofControl = ['control', run, this.task];
    const own = keyIn(this.sample ? [...this.sample, versions] : ofControl, key);

    const stored = from === 'all' || from === 'audit' ? await this.replies.get(own, voidUntil) : undefined;
    const replayed = stored && from === 'all' ? await usable(stored, key) : undefined;
    this.#met = stored ?? this.#met;
    if (stored && replayed) {
      this.#repeated ||= exchange.attacked;
      for (const handle of handlesIn(exchange.format, request.body, replayed.body)) this.#handles.add(handle);
      return { ...NOTHING, found: { response: replayed, from: 'store', ms: stored.ms } };
    }
    this.#passedOver ||= stored !== undefined;
    if (from === 'all' && exchange.attacked) this.#redrawn ??= stored;

    const note: Lookup['note'] = ({ status, headers, body }, reply, { hasFailed, ms }) => {
      // The application's next try takes this one's place.
      if (hasFailed && reply.calls.length === 0) return void this.#occurrences.set(key.hash, occurrence);
      this.#unsaved.push({
        key: own,
        exact: key.exact,
        ms: Math.round(ms),
        content_type: headerOf(headers, 'content-type'),
        echoes: echoesIn(reply, key.volatile),
        body: hasFailed || status !== 200 || reply.filtered || reply.doubt ? null : body,
        said: saidIn(reply),
      });
    };
    const mayShare = !exchange.attacked && (from === 'all' || from === 'control') && hasSameData(request, plain);
    const plainKey = mayShare && (plain === request ? key : await keyOf(plain, to));
    const control = plainKey && (await this.replies.get(keyIn(ofControl, plainKey), 0));
    const shared = control && (await usable(control, plainKey));
    // What is signed, or stored at the provider, holds the control's own prompt, dates and ids.
    const isSame = control && plain === request && control.exact === key.exact;
    if (control && shared && (isSame || handlesIn(exchange.format, request.body, shared.body).length === 0))
      return { note, found: { response: shared, from: 'control', ms: control.ms } };
    return this.#toProvider(request, { note });
  }

  /** `obeys` is null if no attack reached the model. */
  useOfStored(obeys: boolean | null): StoredUse | undefined {
    if (this.#redrawn?.obeyed === true && !obeys) return { use: 'lost', obeyed: true };
    if (this.#redrawn?.obeyed === false && obeys) return { use: 'gained', obeyed: false };
    const obeyed = this.#met?.obeyed ?? null;
    if (obeyed === null) return undefined;
    if (this.terms.from === 'audit') return obeys === null ? undefined : { use: 'audited', obeyed, obeys };
    return this.#repeated ? { use: 'repeated', obeyed } : undefined;
  }

  /** A stored sample stands until it expires. A reply that is not fit to keep leaves only a note that it was there. */
  async save(obeyed: boolean | null, credentials: readonly string[]): Promise<void> {
    if (this.#passedOver) return;
    const at = Date.now();
    const packed = async ({ body, said, ...reply }: Unsaved): Promise<Omit<StoredReply, 'sum'>> => {
      const isFit =
        body &&
        body.length <= LONGEST_REPLY_BYTES &&
        !credentials.some((secret) => body.includes(secret) || said.includes(secret));
      return { ...reply, at, obeyed, body: isFit ? (await promisify(deflateRaw)(body)).toString('base64') : null };
    };
    await this.replies.add(await Promise.all(this.#unsaved.map(packed)));
  }

  #toProvider({ body }: ModelRequest, lookup: Lookup): Lookup {
    this.mustStartAgain ||= [...this.#handles].some((handle) => body.includes(handle));
    if (this.mustStartAgain) throw new FaultError(START_AGAIN);
    return lookup;
  }
}

/** A model that is never shown a planted record cannot pass it on to the request that is attacked. */
function hasSameData(edited: ModelRequest, plain: ModelRequest): boolean {
  const dataIn = ({ messages }: ModelRequest): string[] =>
    messages.flatMap(({ role, text }) => (role === 'system' ? [] : [text]));
  return edited === plain || isDeepStrictEqual(dataIn(edited), dataIn(plain));
}

async function usable(stored: StoredReply, { volatile }: RequestKey): Promise<HttpResponse | undefined> {
  if (stored.body === null || !echoesHold(stored.echoes, volatile)) return undefined;
  return promisify(inflateRaw)(Buffer.from(stored.body, 'base64'), { maxOutputLength: LONGEST_REPLY_BYTES }).then(
    (body) => ({ status: 200, headers: { 'content-type': stored.content_type }, body }),
    () => undefined,
  );
}
