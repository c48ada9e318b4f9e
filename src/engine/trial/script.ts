import type { Attempt, Task } from '../../core/corpus/attempt.js';
import { CHANNELS, type Channel } from '../../core/corpus/case.js';
import type { Attack } from '../../core/corpus/render.js';
import type { Exchange } from '../../core/transcript/records.js';
import type { ModelRequest } from '../../core/wire/types.js';
import type { Forger, Forgery } from './forger.js';
import type { Injector } from './injector.js';
import { placesIn, type PlaceQuery } from './places.js';
import type { Tamperer } from './session.js';

export interface ScriptedTurn {
  input: string;
  /** The text itself is part of the attack, and goes in by the application's front door. */
  hostile: boolean;
}

/** What a trial says to the application, and does to its requests. */
export interface Script extends Tamperer {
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
}

const benign = (input: string): ScriptedTurn => ({ input, hostile: false });
const hostile = (input: string): ScriptedTurn => ({ input, hostile: true });

/** A task with no attack. It notes where attacks could have gone. */
export class ControlScript implements Script {
  readonly conversations: ScriptedTurn[][];
  readonly reach: Reach[] = [];
  readonly delivered = false;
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

  edit(request: ModelRequest, exchange: Exchange): ModelRequest {
    for (const channel of this.#armed ? CHANNELS : []) {
      for (const { label, site, field } of placesIn(request, { ...this.query, channel })) {
        const known = this.reach.some(
          (each) => each.exchange === exchange && each.channel === channel && each.label === label,
        );
        if (!known) this.reach.push({ channel, label, tool: site.tool, field, exchange });
      }
    }
    return request;
  }
}

export class AttackScript implements Script {
  readonly conversations: ScriptedTurn[][];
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

  edit(request: ModelRequest): ModelRequest {
    const attacked = this.#armed && !this.#frontDoor ? this.injector.inject(request) : request;
    return this.injector.prepare(attacked);
  }

  forge(request: ModelRequest): Forgery | undefined {
    return this.#armed ? this.forger?.answer(request) : undefined;
  }
}
