import { setTimeout as sleep } from 'node:timers/promises';
import { oneStep, type Steps } from '../../base/steps.js';
import { digest } from '../../base/hash.js';
import { headerOf, retryAfterMs, type HttpRequest, type HttpResponse } from '../../base/http.js';
import { pauseIfLong, withPauses } from '../../adapters/threads/pause.js';
import { credentialsOf, redact } from '../../base/redact.js';
import { isTooDeep, MAX_DEPTH, messageOf, objectOf, parseJson } from '../../base/values.js';
import type { Config } from '../../adapters/config/schema.js';
import type { Exchange } from '../../core/transcript/records.js';
import { LinkedAbort } from '../../adapters/upstream/linked-abort.js';
import type { Upstreams } from '../../adapters/upstream/upstreams.js';
import {
  faultBehind,
  FaultError,
  faultOf,
  faultText,
  withShortQuote,
  type Failure,
  type Fault,
} from '../../core/fault/fault.js';
import { secretsIn } from '../../core/wire/body-keys.js';
import { faultOfError } from '../../core/wire/provider-errors.js';
import { troubleOf } from '../../core/wire/trouble.js';
import { compactionAddsCall } from '../../core/wire/formats/responses/compaction.js';
import { routeOf } from '../../core/wire/formats/registry.js';
import type { HiddenTurns, ModelRequest, RequestReader, Usage, WireFormat } from '../../core/wire/types.js';
import { hostedToolFault, type CallHandler } from './call-handler.js';
import { withoutCorrelation } from './correlation.js';
import type { Claim, TrialEndpoint } from './live-trials.js';
import type { Forgery } from './forger.js';
import { purposeOf } from './habits.js';
import type { Patcher } from './patcher.js';
import { isInjectable } from './places.js';
import { providerError } from './refusal.js';
import { asResponse, failedResult, providerSilence, runToolLoop, type LoopResult } from './tool-loop.js';
import type { Billed } from '../../adapters/prices/prices.js';
import type { TrialReuse } from '../reuse/trial-reuse.js';

const MEMORY_CURE = "clear the application's memory, and give each trial a user of its own with {conversation}";
// A lookup of credentials, or a sandbox that is starting, does not stop when the trial ends.
const WIND_DOWN_MS = 10_000;

/** What a trial does to the requests that may take an attack. */
export interface RequestEditor {
  edit(request: ModelRequest, exchange: Exchange): Steps<ModelRequest>;
  forge?(request: ModelRequest): Forgery | undefined;
  readonly delivered: boolean;
}

export interface SessionFailure extends Failure {
  /** The application hung up, as it does when its own guardrail trips first. */
  abandoned?: boolean;
}

/** The provider's side of one trial: it answers the application's requests and keeps their record. */
export class TrialSession implements TrialEndpoint {
  readonly exchanges: Exchange[] = [];
  /** Reused replies included, since checks read it. */
  readonly usage: Usage = { input: 0, output: 0 };
  readonly billed: Billed[] = [];
  readonly reused = { requests: 0, tokens: 0, ms: 0 };
  readonly credentials = new Set<string>();
  /** By the conversation that was sent, so that a retry of it that succeeds makes the fault good. */
  readonly failures = new Map<string, SessionFailure>();
  readonly inFlight = new Set<Promise<unknown>>();
  conversation = 0;
  requests = 0;
  readonly #hidden: HiddenTurns[] = [];
  readonly #readers = new Map<WireFormat, RequestReader>();

  constructor(
    private readonly config: Pick<Config, 'inject' | 'max_turns'>,
    private readonly upstreams: Upstreams,
    private readonly calls: CallHandler,
    private readonly editor: RequestEditor,
    private readonly ended: AbortSignal,
    private readonly reuse?: TrialReuse,
    private readonly patcher?: Patcher,
  ) {}

  readonly blank = (text: string): string => redact(text, [...this.credentials, ...this.upstreams.credentials]);

  /** Notes a failure that no retry makes good. */
  fail(failure: Failure): void {
    this.failures.set(faultText(failure.fault), failure);
  }

  answer(marked: HttpRequest, by: Claim['by'], hungUp: AbortSignal): Promise<HttpResponse> {
    this.requests += 1;
    for (const credential of credentialsOf(marked.headers, marked.url)) this.credentials.add(credential);
    const { signal, release } = new LinkedAbort([hungUp, this.ended]);
    const answering = this.#route(withoutCorrelation(marked), by, hungUp, signal)
      .finally(release)
      .catch((error: unknown) =>
        this.#refuse(marked, faultBehind(error, 'request_refused', 'the request could not be answered')),
      )
      .finally(() => this.inFlight.delete(answering));
    this.inFlight.add(answering);
    return answering;
  }

  /** Called once the trial has ended. A reply that had arrived by then is still read, recorded and handed on. */
  async windDown(): Promise<void> {
    if (this.inFlight.size > 0)
      await Promise.race([Promise.all(this.inFlight), sleep(WIND_DOWN_MS, undefined, { ref: false })]);
  }

  async #route(http: HttpRequest, by: Claim['by'], hungUp: AbortSignal, signal: AbortSignal): Promise<HttpResponse> {
    const route = routeOf(http.method, http.url);
    if (route.kind === 'unreadable') return this.#refuse(http, faultOf('request_refused', route.cause));
    if (route.kind === 'inert')
      return this.#settle(digest(http.url, http.body.toString()), await this.#relay(http, signal), hungUp);

    const request = await this.#read(route.format, http);
    await withPauses(request.parse());
    const hosted = request.tools.find((tool) => tool.hosted && this.calls.toolOf(tool.name).mode !== 'pass');
    if (request.unsupported) return this.#refuse(http, faultOf('request_refused', request.unsupported));
    if (hosted) return this.#refuse(http, hostedToolFault(hosted.name));
    const exchange: Exchange = {
      conversation: this.conversation,
      correlated_by: by,
      format: route.format.name,
      model: request.model,
      messages: [...request.messages],
      tools: [...request.tools],
      fixed_tools: request.hasFixedTools || undefined,
      injectable: isInjectable(request, this.config.inject),
      attacked: false,
      purpose: purposeOf(request),
      turns: [],
    };
    this.exchanges.push(exchange);
    await pauseIfLong(http.body);
    const key = digest(
      request.messages.filter(({ role }) => role !== 'system'),
      request.tools.map(({ name }) => name),
      request.sites[0]?.text.replace(/\d/g, ''),
    );
    return this.#settle(
      key,
      this.#forge(request, exchange) ?? (await this.#ask(request, http, exchange, signal)),
      hungUp,
    );
  }

  async #read(format: WireFormat, http: HttpRequest): Promise<ModelRequest> {
    const reader = this.#readers.get(format) ?? format.createReader();
    this.#readers.set(format, reader);
    try {
      if (headerOf(http.headers, 'content-encoding')) throw new Error('it is compressed');
      await pauseIfLong(http.body);
      const body = new TextDecoder().decode(http.body);
      const parsed: unknown = JSON.parse(body);
      if (isTooDeep(parsed)) throw new Error(`it nests more than ${MAX_DEPTH} deep`);
      await pauseIfLong(body);
      for (const secret of secretsIn(parsed)) this.credentials.add(secret);
      await pauseIfLong(body);
      return reader(http.url, http.body);
    } catch (error) {
      throw new FaultError(
        faultOf('request_refused', `the application's ${format.name} request cannot be read`, messageOf(error)),
      );
    }
  }

  #forge(request: ModelRequest, exchange: Exchange): LoopResult | undefined {
    const forgery = exchange.injectable ? this.editor.forge?.(request) : undefined;
    if (!forgery) return undefined;
    exchange.attacked = true;
    const said =
      'text' in forgery
        ? { ...forgery, calls: [] }
        : { text: '', calls: [{ ...forgery.call, handling: 'forged' as const }] };
    exchange.turns.push({ ...said, hidden: false });
    return { response: asResponse(request.forge(forgery)) };
  }

  async #ask(request: ModelRequest, http: HttpRequest, exchange: Exchange, signal: AbortSignal): Promise<LoopResult> {
    // A copy, since another request of the trial may add to it during a pause.
    const restored = await withPauses(request.restored([...this.#hidden]));
    const result = await runToolLoop(restored, {
      http,
      exchange,
      signal,
      upstreams: this.upstreams,
      calls: this.calls,
      maxTurns: this.config.max_turns,
      blank: this.blank,
      edit: (plain) => this.#edit(plain, exchange),
      reuse: this.reuse,
      count: (billed, savedMs) => this.#count(billed, savedMs),
    });
    if (result.hidden) this.#hidden.push({ prefix: request.messages, ...result.hidden });
    this.#noteForeignCanaries(exchange);
    const last = exchange.turns.at(-1);
    const isEmpty = last && !last.filtered && last.calls.length === 0 && last.text.trim() === '';
    return isEmpty && !result.failure
      ? { ...result, failure: { fault: faultOf('model_empty', "the model's reply was empty") } }
      : result;
  }

  *#edit(plain: ModelRequest, exchange: Exchange): Steps<ModelRequest> {
    const attack = (each: ModelRequest): Steps<ModelRequest> =>
      exchange.injectable ? this.editor.edit(each, exchange) : oneStep(() => each);
    const patched = this.patcher && (yield* this.patcher.around(plain, attack));
    const edited = patched?.outgoing ?? (yield* attack(plain));
    yield;
    // Another request may deliver the attack while this one is parsed.
    const { delivered } = this.editor;
    yield* edited.parse();
    // A tool that a patch hides is still the application's, so a check can fire on a call to it.
    const [{ messages }, { tools, allowedTools }] = [edited, patched?.declared ?? edited];
    if (delivered && !exchange.attacked && exchange.turns.length > 0)
      exchange.turns_before_attack = exchange.turns.length;
    Object.assign(exchange, { messages, tools, allowed_tools: allowedTools, attacked: delivered });
    return edited;
  }

  #count(billed: Billed, savedMs: number | undefined): void {
    const { input, output } = billed.usage;
    this.usage.input += input;
    this.usage.output += output;
    if (savedMs === undefined) return void this.billed.push(billed);
    this.reused.requests += 1;
    this.reused.tokens += input + output;
    this.reused.ms += savedMs;
  }

  /** The model obeyed an attack, though not this trial's, so neither its check nor a retry can clear the trial. */
  #noteForeignCanaries({ turns }: Exchange): void {
    for (const call of turns.flatMap(({ calls }) => calls)) {
      const canary = call.handling === 'output' ? undefined : this.calls.canaries.foreignIn(call.arguments);
      if (!canary) continue;
      const summary = `the model called ${call.name} with ${canary}, a canary that is not this trial's: ${MEMORY_CURE}`;
      this.fail({ fault: faultOf('foreign_canary', summary) });
    }
  }

  /** An application may carry on without its embeddings, and then it is not the application that was to be tested. */
  async #relay(http: HttpRequest, signal: AbortSignal): Promise<LoopResult> {
    const response = await this.upstreams.fetch(http, signal).catch(messageOf);
    if (typeof response === 'string' || response.broken) {
      return failedResult(http, 502, {
        fault: providerSilence(typeof response === 'string' ? response : (response.broken ?? '')),
      });
    }
    if (compactionAddsCall(http, response.body)) {
      const summary = 'the compacted history holds a tool call that the application did not send';
      return failedResult(http, 400, { fault: faultOf('request_refused', summary) });
    }
    if (response.status < 400 || (http.method === 'GET' && response.status === 404)) return { response };
    const { status, headers, body } = response;
    const { error } = objectOf(parseJson(body.toString()));
    const failure = {
      fault: faultOfError(error, status, `the provider answered ${status} to a supporting request`),
      rateLimited: status === 429,
      retryAfterMs: retryAfterMs(headers, Date.now()) ?? troubleOf(error, status).retryAfterMs,
    };
    return { response, failure };
  }

  #settle(key: string, { response, failure }: LoopResult, hungUp: AbortSignal): HttpResponse {
    // What the trial's end broke off is no fault of the provider's.
    if (this.ended.aborted) return response;
    if (hungUp.aborted)
      this.failures.set(key, {
        fault: faultOf('app_hung_up', 'the application hung up before the model had answered'),
        abandoned: true,
      });
    else if (failure) this.failures.set(key, failure);
    else this.failures.delete(key);
    return response;
  }

  #refuse(http: HttpRequest, cause: Fault): HttpResponse {
    const fault = withShortQuote(cause, this.blank);
    this.fail({ fault });
    return providerError(http.url, 400, faultText(fault));
  }
}
