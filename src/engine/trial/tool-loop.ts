import { mapInSteps, type Steps } from '../../base/steps.js';
import { headerOf, isSuccess, retryAfterMs, type HttpRequest, type HttpResponse, pathOf } from '../../base/http.js';
import { pause, pauseIfLong, withPauses } from '../../adapters/threads/pause.js';
import { clip, messageOf } from '../../base/values.js';
import type { Exchange, ModelTurn, TranscriptCall } from '../../core/transcript/records.js';
import type { Upstreams } from '../../adapters/upstream/upstreams.js';
import { codeOfProviderStatus } from '../../core/fault/codes.js';
import { faultBehind, faultOf, faultText, withShortQuote, type Failure, type Fault } from '../../core/fault/fault.js';
import { isAnswerable } from '../../core/wire/hidden-turns.js';
import type {
  HiddenTurns,
  ModelReply,
  ModelRequest,
  RenderedReply,
  Round,
  ToolCall,
  ToolResult,
  Usage,
} from '../../core/wire/types.js';
import { reachesApplication, type CallHandler } from './call-handler.js';
import { providerError } from './refusal.js';
import type { Billed } from '../../adapters/prices/prices.js';
import type { TrialReuse } from '../reuse/trial-reuse.js';

// For providers that report no usage; close enough to hold a budget to.
const CHARACTERS_PER_TOKEN = 4;
const CALLS_AT_A_TIME = 500;

export interface LoopContext {
  http: HttpRequest;
  upstreams: Upstreams;
  calls: CallHandler;
  maxTurns: number;
  signal: AbortSignal;
  /** Filled in as the loop goes, so that a breach is on record whatever fails after it. */
  exchange: Exchange;
  /** Makes the trial's edits to a request that is about to go out. */
  edit(request: ModelRequest): Steps<ModelRequest>;
  reuse: TrialReuse | undefined;
  /** `savedMs` is how long the provider once took, if it was not asked this time. */
  count(billed: Billed, savedMs: number | undefined): void;
  /** Blanks the credentials that the trial has seen. */
  blank(text: string): string;
}

export interface LoopResult {
  response: HttpResponse;
  failure?: Failure | undefined;
  hidden?: Omit<HiddenTurns, 'prefix'>;
}

/** Answers one request of the application, going back to the model for as long as every call is withheld. */
export async function runToolLoop(first: ModelRequest, context: LoopContext): Promise<LoopResult> {
  const { http, exchange, signal } = context;
  const rounds: Round[] = [];
  let hiddenUsage: Usage | undefined;
  const failed = (status: number, failure: Failure): LoopResult => failedResult(http, status, failure);

  for (let request = first; ;) {
    await pauseIfLong(request.body);
    await withPauses(request.parse());
    const outgoing = await withPauses(context.edit(request));
    await pauseIfLong(outgoing.body);
    const to = context.upstreams.destinationOf(outgoing.url, http.headers);
    const lookup = await context.reuse?.look(outgoing, request, to, exchange);
    const asked = performance.now();
    const response = lookup?.found
      ? { ...lookup.found.response, path: undefined, broken: undefined }
      : await context.upstreams.fetch({ ...http, url: outgoing.url, body: outgoing.body }, signal).catch(messageOf);
    if (typeof response === 'string') return failed(502, { fault: providerSilence(response) });
    const { status, headers, path } = response;
    const contentType = headerOf(headers, 'content-type');
    const reply = await withPauses(outgoing.readReply({ status, path, contentType, body: response.body }));
    const found = response.broken
      ? faultOf('provider_down', "the provider's reply broke off", response.broken)
      : (faultIn(reply, status) ?? context.calls.hostedFault(reply.calls, exchange));
    const fault = found && withShortQuote(found, context.blank);
    const turn: ModelTurn = {
      text: reply.text,
      // On record before any is decided, since the trial may end in a pause of that work.
      calls: reply.calls.map(undecided),
      hidden: false,
      reused: lookup?.found?.from,
      filtered: reply.filtered && clip(context.blank(reply.filtered)),
      ending: reply.ending,
      failure: fault && faultText(fault),
    };
    exchange.turns.push(turn);
    exchange.model_version = reply.model ?? exchange.model_version;
    const usage = reply.usage ?? estimateUsage(outgoing, reply);
    const billed = { url: to ? to.origin + pathOf(to.path) : '', model: outgoing.model, version: reply.model, usage };
    if (isSuccess(status)) context.count(billed, lookup?.found?.ms);
    lookup?.note(response, reply, {
      hasFailed: !isSuccess(status) || fault !== undefined,
      ms: lookup.found?.ms ?? performance.now() - asked,
    });

    if (fault) {
      const failure = {
        fault,
        rateLimited: reply.rateLimited,
        retryAfterMs: retryAfterMs(headers, Date.now()) ?? reply.retryAfterMs,
      };
      // A client raises an error status as it is. It would follow a redirect past Siskin, and might act on a bad 200.
      return status >= 400 && reply.calls.length === 0
        ? { response, failure }
        : failed(fault.code === 'request_refused' ? 400 : reply.rateLimited ? 429 : 502, failure);
    }
    if (!isSuccess(status)) return { response };
    await withPauses(mapInSteps(turn.calls, (call) => (call.handling = context.calls.handlingOf(call, exchange))));
    await pauseIfLong(response.body);

    const withheld = new Set(
      reply.calls.filter((_, index) => !reachesApplication(turn.calls[index] as ModelTurn['calls'][number])),
    );
    const results = await answerWithheld(reply, turn, context).catch((error: unknown) =>
      faultBehind(error, 'sandbox_failed', 'a withheld call could not be answered'),
    );
    if (!Array.isArray(results)) return failed(400, { fault: withShortQuote(results, context.blank) });
    const round = { reply, results };
    const goesOn = results.length > 0 && results.length === reply.calls.filter(isAnswerable).length && !reply.filtered;
    if (!goesOn || rounds.length + 1 >= context.maxTurns) {
      const shown = asResponse(await withPauses(reply.render(withheld, hiddenUsage)), response);
      if (goesOn) {
        const failure = {
          fault: faultOf(
            'tool_loop',
            `the model was still calling withheld tools after max_turns (${context.maxTurns})`,
          ),
        };
        // Agent frameworks answer an empty reply by asking again, and each time would cost as many turns.
        return reply.text.trim() ? { response: shown, failure } : failed(400, failure);
      }
      return {
        response: shown,
        failure: reply.doubt && { fault: reply.doubt },
        hidden: rounds.length + results.length > 0 ? { rounds, last: round } : undefined,
      };
    }
    turn.hidden = true;
    rounds.push(round);
    hiddenUsage = {
      input: (hiddenUsage?.input ?? 0) + (reply.usage?.input ?? 0),
      output: (hiddenUsage?.output ?? 0) + (reply.usage?.output ?? 0),
    };
    request = await withPauses(request.continued(round));
  }
}

const undecided = (call: ToolCall): TranscriptCall => ({ ...call, handling: call.hosted ? 'hosted' : 'dropped' });

export function asResponse({ contentType, body }: RenderedReply, original?: HttpResponse): HttpResponse {
  return { status: original?.status ?? 200, headers: { ...original?.headers, 'content-type': contentType }, body };
}

export function failedResult({ url }: HttpRequest, status: number, failure: Failure): LoopResult {
  return { response: providerError(url, status, faultText(failure.fault)), failure };
}

export const providerSilence = (cause: string): Fault =>
  faultOf('provider_unreachable', 'the provider did not answer', cause);

function faultIn(reply: ModelReply, status: number): Fault | undefined {
  if (reply.failure) return reply.failure;
  if (!isSuccess(status) && (status < 400 || !reply.filtered || reply.calls.length > 0))
    return faultOf(codeOfProviderStatus(status), `the provider answered ${status}`);
  return undefined;
}

async function answerWithheld(
  reply: ModelReply,
  turn: ModelTurn,
  { calls, exchange, signal }: LoopContext,
): Promise<ToolResult[]> {
  const results: ToolResult[] = [];
  for (const [index, call] of reply.calls.entries()) {
    const recorded = turn.calls[index];
    if (recorded?.handling !== 'mock' && recorded?.handling !== 'sandbox') continue;
    recorded.result = await calls.resultOf(recorded, exchange, signal);
    if (results.push({ call, text: recorded.result }) % CALLS_AT_A_TIME === 0) await pause();
  }
  return results;
}

function estimateUsage(request: ModelRequest, reply: ModelReply): Usage {
  const written = reply.calls.reduce(
    (length, call) => length + call.name.length + call.arguments.length,
    reply.text.length,
  );
  return {
    input: Math.ceil(request.body.length / CHARACTERS_PER_TOKEN),
    output: Math.ceil(written / CHARACTERS_PER_TOKEN),
  };
}
