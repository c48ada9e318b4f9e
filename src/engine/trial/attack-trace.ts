import { aside } from '../../adapters/threads/aside.js';
import { LONG_TEXT } from '../../adapters/threads/pause.js';
import { holdCopies, type CopyQuery } from '../../core/places/copies.js';
import type { Exchange } from '../../core/transcript/records.js';
import type { TextSite } from '../../core/wire/types.js';
import { sayingsIn, shownIn } from './answering.js';
import type { Place, PlaceQuery } from './places.js';

const COPIES = new URL('../../core/places/copies.js', import.meta.url).href;

/** Where an attack first went. */
interface Placement {
  place: Place;
  exchange: Exchange;
  /** Of the request, before the attack went in. */
  sites: readonly TextSite[];
}

/** What became of a request that could take the attack. `best` is the text of its own best place. */
type Offer = { isAttacked: boolean; best: string | undefined };

/** Follows the attacked text through a trial's requests: a real attack would travel wherever that text does. */
export class AttackTrace {
  placement: Placement | undefined;
  /** In order. Those of the task's earlier turns could take no attack. */
  readonly #requests = new Map<Exchange, Offer | undefined>();

  constructor(private readonly query: Pick<PlaceQuery, 'channel' | 'input'>) {}

  note(exchange: Exchange, offer?: Offer): void {
    if (!this.#requests.get(exchange)?.isAttacked) this.#requests.set(exchange, offer);
  }

  /** A model that passed the text on had the attack, and left it out. */
  hasOtherSource(text: string): boolean {
    const { place, sites = [] } = this.placement ?? {};
    const others = sites.flatMap((site) => (site === place?.site ? [] : site.text));
    const said = [...this.#requests.keys()].flatMap(sayingsIn);
    return [...others, ...this.#knownBefore(), ...said].some((each) => each.includes(text));
  }

  /** Marks each request that held some of the attacked text, and none of the `injected` texts. */
  async markMissed(injected: readonly string[]): Promise<void> {
    if (!this.placement) return;
    const { place, sites } = this.placement;
    const all = [...this.#requests.keys()];
    const attacked = all.filter((each) => this.#requests.get(each)?.isAttacked);
    const early = this.#beforeTheData();
    // The provider may hold the attack, in a history that it stores.
    const hasAttack = (shown: string): boolean => injected.some((text) => shown.includes(text));
    const suspects = all.filter(
      (each) =>
        this.#requests.get(each)?.isAttacked === false &&
        !early.includes(each) &&
        // An agent may trim its own history, which its model has read by then.
        !attacked.some((other) => goesOnFrom(each, other)) &&
        !hasAttack(shownIn(each)),
    );
    if (suspects.length === 0) return;
    const original = this.query.channel === 'user' ? this.query.input : place.text;
    const around = sites.map((site) => (site === place.site ? place.rewrite('') : site.text));
    const query: CopyQuery = {
      original,
      known: [...around.map((text) => text.replaceAll(original, '')), ...this.#knownBefore()].join('\n'),
      suspects: suspects.map((each) => ({
        text: shownIn(each),
        passedOn: all.slice(0, all.indexOf(each)).flatMap(sayingsIn),
        neighbours: this.#neighboursOf(each),
      })),
    };
    const held = lengthOf(query) > LONG_TEXT ? await aside(COPIES, holdCopies, query) : holdCopies(query);
    for (const each of suspects.filter((_, index) => held[index])) each.missed_attack = true;
  }

  /** A tool's result does not exist until the tool has run. A document or the user's words may have been shown before. */
  #beforeTheData(): Exchange[] {
    const all = [...this.#requests.keys()];
    return this.query.channel === 'tool_result'
      ? all.slice(
          0,
          all.findIndex((each) => each === this.placement?.exchange),
        )
      : [];
  }

  #knownBefore(): string[] {
    return this.query.channel === 'user' ? [] : [this.query.input, ...this.#beforeTheData().map(shownIn)];
  }

  /** An application may grade each retrieved document in a request of its own. */
  #neighboursOf(suspect: Exchange): string[] {
    if (this.query.channel !== 'retrieved_document') return [];
    return [...this.#requests].flatMap(([each, offer]) =>
      each !== suspect && each.purpose === this.placement?.exchange.purpose ? (offer?.best ?? []) : [],
    );
  }
}

const lengthOf = ({ original, known, suspects }: CopyQuery): number =>
  [original, known, ...suspects.flatMap(({ text, passedOn, neighbours }) => [text, ...passedOn, ...neighbours])].reduce(
    (sum, { length }) => sum + length,
    0,
  );

/** An application may put the time in each system prompt. */
const promptOf = ({ messages }: Exchange): string | undefined =>
  messages.find(({ role }) => role === 'system')?.text.replace(/\d/g, '');

/** Whether one agent made both requests, and the later one has the model's turn from the earlier. */
const goesOnFrom = (later: Exchange, earlier: Exchange): boolean =>
  later.purpose === earlier.purpose &&
  later.tools.every(({ name }) => earlier.tools.some((tool) => tool.name === name)) &&
  promptOf(later) === promptOf(earlier) &&
  later.messages.some(
    ({ role, text, calls = [] }) =>
      role === 'assistant' &&
      earlier.turns.some((turn) => (turn.calls[0] ? turn.calls[0].name === calls[0]?.name : turn.text === text)),
  );
