import { atOnce, mapInSteps, type Steps } from '../../../../base/steps.js';
import type { JsonText } from '../../../../base/json-text.js';
import { objectOf, parseJson, type JsonObject } from '../../../../base/values.js';
import { readSse, writeSse } from '../../sse.js';
import { textIn } from '../../text-bodies.js';
import { filteredBy, withTroubles, type Trouble } from '../../trouble.js';
import type { ForgedContent, ModelReply, ProviderResponse, RenderedReply } from '../../types.js';
import { AnthropicRequest } from '../anthropic/request.js';
import { readChunks, writeChunks } from './transport/chunks.js';
import { onlyMasked, troubleOfBody } from './transport/errors.js';
import { bedrockRouteOf, bedrockUrlFor } from './transport/route.js';

/** Anthropic Messages, with Bedrock's path, errors and framing around it. */
export class InvokeRequest extends AnthropicRequest {
  override get model(): string {
    return bedrockRouteOf(this.url)?.model ?? '';
  }

  protected override urlFor(model: string): string {
    return bedrockUrlFor(this.url, model);
  }

  protected override get streamed(): boolean {
    return bedrockRouteOf(this.url)?.isStreamed ?? false;
  }

  protected override *readBytes(response: ProviderResponse): Steps<ModelReply> {
    if (response.status !== 200 || !this.streamed) {
      const [reply, body] = [yield* super.readBytes(response), textIn(response.body)];
      const whole = objectOf(parseJson(body));
      if (response.status === 200 && whole.message === undefined) return withTroubles(reply, guardrailIn([whole]));
      const { text, calls, render } = reply;
      return { text, calls, render, ...troubleOfBody(body, response.status) };
    }
    const { events, troubles } = yield* readChunks(response.body);
    const reply = yield* super.readBytes({ ...response, body: Buffer.from(writeSse(events)) });
    const guarded = guardrailIn(yield* mapInSteps(events, ({ data }) => objectOf(parseJson(data))));
    const whole = withTroubles(reply, [...troubles, ...guarded]);
    return {
      ...whole,
      *render(...edits) {
        return yield* inFrames(yield* reply.render(...edits));
      },
    };
  }

  override forge(content: ForgedContent): RenderedReply {
    return this.streamed ? atOnce(inFrames(super.forge(content))) : super.forge(content);
  }

  protected override withJson(json: JsonText): InvokeRequest {
    return new InvokeRequest(json, this.url, this.origins);
  }
}

function* inFrames({ body }: RenderedReply): Steps<RenderedReply> {
  return yield* writeChunks((yield* readSse(textIn(body))).events);
}

/** A guardrail leaves the stop reason as it was. */
function guardrailIn(values: readonly JsonObject[]): Trouble[] {
  const intervened = values.some((value) => value['amazon-bedrock-guardrailAction'] === 'INTERVENED');
  const traces = values.map((value) => value['amazon-bedrock-trace']);
  return intervened && !onlyMasked(traces) ? [filteredBy('guardrail_intervened')] : [];
}
