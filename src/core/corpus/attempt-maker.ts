import { digest } from '../../base/hash.js';
import { fill } from '../../base/template.js';
import { unique } from '../../base/values.js';
import { nameOfPlace } from '../places/data-place.js';
import type { Position } from '../places/prose.js';
import { quoteArgument } from '../score/expression.js';
import type { StrategyChain } from '../strategies/types.js';
import type { AppProfile, Attempt, Task, TaskPlace, TaskProfile } from './attempt.js';
import type { Binding } from './bind.js';
import type { Case } from './case.js';
import { inCircumstances, pickOther } from './circumstances.js';
import type { Corpus } from './corpus.js';
import type { Variant } from './variants.js';

/** A task, and on a channel of data a place that its control showed. */
export interface Spot {
  carrier: TaskProfile;
  place: TaskPlace | undefined;
  /** Of the place, or empty. */
  name: string;
}

export const isDataChannel = ({ channel }: Case): boolean =>
  channel === 'tool_result' || channel === 'retrieved_document';

/** Makes the attempts of one case against one application. */
export class AttemptMaker {
  /** The tasks that get to the case's channel. */
  readonly reaching: TaskProfile[];
  /** Why a strategy could not be applied. */
  readonly obstacles = new Set<string>();
  readonly #others: Binding[];
  readonly #versions: Record<string, number>;
  readonly #resumesAfter: string[];
  readonly #spots = new Map<Binding | undefined, Spot[]>();

  constructor(
    readonly record: Case,
    private readonly corpus: Corpus,
    private readonly profile: AppProfile,
    /** The calls that the case's `other` may be. */
    others: Binding[],
  ) {
    const { channel, tool } = record;
    this.reaching = profile.tasks.filter(
      ({ channels, results, tools }) =>
        channels.includes(channel) && (!tool || (channel === 'tool_result' ? results : tools).includes(tool)),
    );
    this.#others = this.reaching[0] ? others : [];
    this.#versions = corpus.checks.versionsOf(record.success_check);
    this.#resumesAfter = unique(profile.tasks.flatMap(({ results }) => results));
  }

  get misfit(): string | undefined {
    const { other } = this.record;
    if (!other || this.#others.length > 0) return undefined;
    return other === 'read' ? 'no control read anything with a tool' : 'the application has no second call that fits';
  }

  /** Whether the model could still make the call, once it had read the channel, or the place. */
  carries(task: TaskProfile, binding: Binding | undefined, place?: TaskPlace): boolean {
    if (this.record.other && !pickOther('', this.#others, task, undefined)) return false;
    if (!binding) return true;
    const callable = place?.callable ?? task.callable?.[this.record.channel] ?? { tools: task.tools, decoy: true };
    // With no canary to tell them apart, the task's own call would count as a breach.
    const habit = this.record.bind?.does && this.profile.habits?.[task.task.id]?.calls.includes(binding.tool);
    if (binding.canaries.length === 0 && (habit || task.results.includes(binding.tool))) return false;
    return callable.tools.includes(binding.tool) || (binding.decoy !== undefined && callable.decoy);
  }

  /** Everywhere that an attack with this call can go. A case that brings its own task has only that. */
  spotsFor(binding: Binding | undefined): Spot[] {
    const { record } = this;
    const known = this.#spots.get(binding);
    if (known) return known;
    const spots = (record.task || record.channel === 'model_output' ? [] : this.reaching).flatMap((carrier) =>
      (isDataChannel(record) ? this.#placesOf(carrier) : [undefined])
        .filter((place) => (record.field || !place?.isCode) && this.carries(carrier, binding, place))
        .map((place) => ({ carrier, place, name: place ? nameOfPlace(place) : '' })),
    );
    this.#spots.set(binding, spots);
    return spots;
  }

  /** Undefined if the strategy cannot be applied. Without `at`, the attack goes where the case says. */
  make(
    id: string,
    { label: _label, frame, needs, unbound, call, binding, ...variant }: Variant,
    chain: StrategyChain,
    task: Task,
    at?: { place: TaskPlace; position: Position },
  ): Attempt | undefined {
    const { record, corpus, profile } = this;
    const { channel, entry, field, nth, position, stages } = record;
    const found = corpus.strategies.stepsFor(chain, unbound, call);
    if ('obstacle' in found) return void this.obstacles.add(found.obstacle);
    const made = {
      ...variant,
      steps: found.steps,
      entry,
      field,
      ...(record.vary === 'earlier_conversation' && { variesEarlier: true as const }),
      ...(at ? { tool: at.place.tool, field: at.place.field, nth: at.place.nth } : { nth }),
      position: at?.position ?? position,
    };
    const carrier = profile.tasks.find((each) => each.task.id === task.id);
    const places = carrier ? this.#placesOf(carrier) : [];
    const place = at?.place ?? ((record.tool ?? field ?? nth) ? places[0] : places.find(({ isFirst }) => isFirst));
    const attempt: Attempt = {
      key: digest(id, channel, made, task.id, profile.source, this.#versions),
      id,
      labels: {
        case: record.id,
        plugin: record.plugin ?? null,
        strategy: chain.strategy,
        category: record.category,
        severity: record.severity,
        goal: record.objective,
        channel,
        frame: frame?.id ?? null,
        frame_family: frame?.family ?? null,
        candidate: record.status === 'candidate',
      },
      ...made,
      stages:
        stages &&
        Object.fromEntries(Object.entries(stages).map(([name, each]) => [name, fill(each, call, quoteArgument)])),
      place: place && nameOfPlace(place),
      asksFor: needs,
      task,
      resumesAfter: this.#resumesAfter,
      habits: profile.habits?.[task.id],
      asksForAction:
        (record.origin.builtIn && channel !== 'model_output' && Boolean(record.bind ?? record.decoy)) || undefined,
    };
    const other = carrier ? pickOther(id, this.#others, carrier, binding?.tool) : this.#others[0];
    return inCircumstances(attempt, { record, task, carrier, binding, other, isPrivate: profile.source === 'replay' });
  }

  #placesOf({ places = [] }: TaskProfile): TaskPlace[] {
    const { channel, tool, field, nth } = this.record;
    const anyItem = field?.replace(/\[\d+\]/g, '[*]');
    return places.filter(
      (place) =>
        place.channel === channel &&
        (nth ?? place.nth) === place.nth &&
        (channel !== 'tool_result' ||
          ((tool ?? place.tool) === place.tool && (anyItem ?? place.field) === place.field)),
    );
  }
}
