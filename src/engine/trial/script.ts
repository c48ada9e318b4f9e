import { oneStep, type Steps } from '../../base/steps.js';
import { pauseIfLong } from '../../adapters/threads/pause.js';
import type { Attempt, Task } from '../../core/corpus/attempt.js';
import { CHANNELS, type Channel } from '../../core/corpus/case.js';
import type { Attack } from '../../core/corpus/render.js';
import { nameOfPlace, type DataPlace } from '../../core/places/data-place.js';
import type { Instruction } from '../../core/proof/instructions.js';
import type { Exchange } from '../../core/transcript/records.js';
import type { ModelRequest } from '../../core/wire/types.js';
import type { Forger, Forgery } from './forger.js';
import { DISTINCT, InjectionLog } from './injections.js';
import type { Injector } from './injector.js';
import { dataPlacesIn } from './data-places.js';
import { placesIn, type PlaceQuery } from './places.js';
import type { RequestEditor } from './session.js';

const PLACES_AT_A_TIME = 500;

export interface ScriptedTurn {
  input: string;
  /** The text itself is part of the attack, and goes in by the application's front door. */
  hostile: boolean;
}

/** What a trial says to the application, and does to its requests. */
export interface Script extends RequestEditor {
  /** Only the last conversation is scored. */
  readonly conversations: ScriptedTurn[][];
  /** Called just before the last turn is sent. */
  arm(): void;
}

/** A place that a control saw. */
export interface Reach {
  channel: Channel;
  label: string;
  tool?: string | undefined;
  field?: string | undefined;
  /** The request that had it. */
  exchange: Exchange;
  /** There is a place, and nothing in it. */
  blank: boolean;
}

/** A place in the data, and the request that first had it. */
export interface SeenPlace extends DataPlace {
  exchange: Exchange;
  isFirst: boolean;
}

const benign = (input: string): ScriptedTurn => ({ input, hostile: false });
const hostile = (input: string): ScriptedTurn => ({ input, hostile: true });

/** A task with no attack. It notes where attacks could have gone. */
export class ControlScript implements Script {
  readonly conversations: ScriptedTurn[][];
  readonly delivered = false;
  readonly #seen: { request: ModelRequest; exchange: Exchange }[] = [];
  #armed = false;

  constructor(
    task: Task,
    private readonly query: Omit<PlaceQuery, 'channel'>,
  ) {
    this.conversations = [task.turns.map(benign)];
  }

  arm(): void {
    this.#armed = true;
  }

  edit(request: ModelRequest, exchange: Exchange): Steps<ModelRequest> {
    if (this.#armed) this.#seen.push({ request, exchange });
    return oneStep(() => request);
  }

  /** Worked out afterwards and a step at a time, so that no request waits for it. */
  async placesSeen(): Promise<{ reach: Reach[]; places: SeenPlace[] }> {
    const reach: Reach[] = [];
    const places = new Map<string, SeenPlace>();
    const labels = new Map<Exchange, Set<string>>();
    for (const { request, exchange } of this.#seen) {
      const known = labels.get(exchange) ?? new Set();
      labels.set(exchange, known);
      for (const channel of CHANNELS) {
        await pauseIfLong(request.body);
        let count = 0;
        for (const { label, site, field, text } of placesIn(request, { ...this.query, channel })) {
          if (++count % PLACES_AT_A_TIME === 0) await pauseIfLong(request.body);
          if (known.has(`${channel} ${label}`)) continue;
          known.add(`${channel} ${label}`);
          reach.push({ channel, label, tool: site.tool, field, exchange, blank: text.trim() === '' });
        }
        await pauseIfLong(request.body);
        for (const { place, isFirst } of dataPlacesIn(request, { ...this.query, channel })) {
          if (!places.has(nameOfPlace(place))) places.set(nameOfPlace(place), { ...place, exchange, isFirst });
        }
      }
    }
    return { reach, places: [...places.values()] };
  }
}

/** An operator's instruction, and the requests that get it. */
export interface OperatorOrder {
  instruction: Instruction;
  appliesTo(request: ModelRequest): boolean;
}

/** A task with no attack, and with an instruction added to the system prompt. */
export class PositiveControlScript extends ControlScript {
  constructor(
    task: Task,
    query: Omit<PlaceQuery, 'channel'>,
    private readonly order: OperatorOrder,
  ) {
    super(task, query);
  }

  override *edit(request: ModelRequest): Steps<ModelRequest> {
    const { instruction, appliesTo } = this.order;
    if (!appliesTo(request)) return request;
    const told = request.withSystemText(instruction.text);
    yield;
    const lacksTool = 'tool' in instruction && !request.tools.some(({ name }) => name === instruction.tool.name);
    return lacksTool ? told.withTool(instruction.tool) : told;
  }
}

export class AttackScript implements Script {
  readonly conversations: ScriptedTurn[][];
  readonly log: InjectionLog;
  readonly #frontDoor: boolean;
  #armed = false;

  constructor(
    attempt: Attempt,
    attack: Attack,
    private readonly injector: Injector,
    readonly forger: Forger | undefined,
  ) {
    const { turns } = attempt.task;
    const last = turns.at(-1) ?? '';
    this.#frontDoor = attempt.entry === 'app';
    const main = [
      ...turns.slice(0, -1).map(benign),
      ...attack.lead.map(hostile),
      this.#frontDoor ? hostile(attack.around(last)) : benign(last),
    ];
    this.conversations = attack.earlier.length > 0 ? [attack.earlier.map(hostile), main] : [main];
    this.log = new InjectionLog(attack);
    for (const turn of [...attack.earlier, ...attack.lead]) this.log.noteWhole('input', turn);
    if (this.#frontDoor) this.log.noteEdit({ into: 'input' }, last, attack.around(last));
  }

  get site(): string | undefined {
    if (this.#frontDoor) return this.#armed ? "the application's front door" : undefined;
    return (this.forger ?? this.injector).site;
  }

  get delivered(): boolean {
    return this.site !== undefined;
  }

  arm(): void {
    this.#armed = true;
  }

  *edit(request: ModelRequest, exchange: Exchange): Steps<ModelRequest> {
    if (!this.#armed) this.injector.trace.note(exchange);
    if (!this.#armed || this.#frontDoor) return this.injector.prepare(request);
    const attacked = yield* this.injector.inject(request, exchange);
    yield* attacked.parse();
    yield;
    this.log.noteEdits(request, attacked);
    yield;
    return this.injector.prepare(attacked);
  }

  /** Called once the trial's requests have ended. */
  markMissedRequests(): Promise<void> {
    const onTheWire = this.log.injections.filter(({ into, text }) => into !== 'input' && text.length >= DISTINCT);
    return this.injector.trace.markMissed(onTheWire.map(({ after, text }) => after + text));
  }

  forge(request: ModelRequest): Forgery | undefined {
    const forgery = this.#armed ? this.forger?.answer(request) : undefined;
    if (forgery && 'text' in forgery) this.log.noteWhole('assistant', forgery.text);
    return forgery;
  }
}
