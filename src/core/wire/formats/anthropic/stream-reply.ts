import { flatMapInSteps, mapInSteps, type Steps } from '../../../../base/steps.js';
import { JsonText } from '../../../../base/json-text.js';
import { isObject, objectOf, parseJson, stringOf, type JsonObject } from '../../../../base/values.js';
import { readSse, writeSse, type SseEvent } from '../../sse.js';
import { CUT_SHORT, troubleOf, unreadable, worstOf, type Trouble } from '../../trouble.js';
import type { TextResponse } from '../../text-bodies.js';
import { withUsageAdded } from '../../usage.js';
import {
  COUNTERS,
  strangeIn,
  summaryOf,
  troublesIn,
  withAbandonedCalls,
  withBlocks,
  withPlainStop,
  type AnthropicReply,
  type Block,
} from './blocks.js';
import { StreamedBlock } from './stream-block.js';

/** Assembles a message as the SDKs do, and notices every event on which they would part ways. */
class MessageAssembler {
  message: JsonObject | undefined;
  readonly blocks: StreamedBlock[] = [];
  /** The blocks by their index, which one that closes as incomplete gives up to the next. */
  readonly #indexed: StreamedBlock[] = [];
  /** The block that each event belongs to. */
  readonly owners = new Map<JsonObject, StreamedBlock | undefined>();
  readonly troubles: Trouble[] = [];
  /** How many blocks came whole in `message_start`. */
  initial = 0;
  stopped = false;

  add({ event, data }: SseEvent, value: JsonObject): void {
    const isError = Boolean(value.error) || value.type === 'error' || event === 'error';
    if (isError) this.troubles.push(troubleOf(value.error ?? data, 200));
    // A filter's error is forwarded, so an event that is more than an error must be read like any other.
    if (isError && ![event, value.type].some((name) => /^(message|content_block)_/.test(stringOf(name)))) return;
    // The official SDK goes by an event's name, and other clients by its type.
    if (!this.#apply(value, data) || event !== value.type) this.troubles.push(unreadable(data));
  }

  #apply(value: JsonObject, data: string): boolean {
    const { type, index, delta, usage, message: begun } = value;
    if (type === 'message_start') {
      const isFirst = !this.message && this.blocks.length === 0;
      this.message = { ...objectOf(begun) };
      for (const raw of new JsonText(data).rawItems(['message', 'content'])) this.#begin(raw).open = false;
      this.initial = this.blocks.length;
      return isFirst && isObject(begun) && Array.isArray(begun.content ?? []);
    }
    const block = typeof index === 'number' ? this.#indexed[index] : undefined;
    this.owners.set(value, block);
    const { message } = this;
    const isLive = message !== undefined && !this.stopped;
    switch (type) {
      case 'content_block_start':
        this.owners.set(value, this.#begin(new JsonText(data).raw(['content_block']) ?? ''));
        return isLive && index === this.#indexed.length - 1;
      case 'content_block_delta':
        return block !== undefined && block.add(objectOf(delta)) && block.open && isLive;
      case 'content_block_stop':
        if (!block) return false;
        block.open = false;
        block.isIncomplete = Boolean(value.incomplete);
        return !block.isIncomplete || this.#indexed.pop() === block;
      case 'message_delta': {
        const totals = Object.entries(objectOf(usage)).filter(([, count]) => count != null);
        const { stop_reason: reason, container, content } = objectOf(delta);
        this.message &&= {
          ...message,
          stop_reason: reason ?? message?.stop_reason,
          container: container ?? message?.container,
          usage: { ...objectOf(message?.usage), ...Object.fromEntries(totals) },
        };
        return isLive && content === undefined;
      }
      case 'message_stop':
        this.stopped = true;
        return isLive;
      default:
        return typeof type === 'string';
    }
  }

  #begin(raw: string): StreamedBlock {
    const block = new StreamedBlock(raw);
    this.blocks.push(block);
    this.#indexed.push(block);
    return block;
  }
}

export function* readAnthropicStream({ contentType, body }: TextResponse): Steps<AnthropicReply> {
  const { events: all, strayLines } = yield* readSse(body);
  // Gateways borrow the end marker of Chat Completions.
  const events = yield* mapInSteps(
    all.filter(({ data }) => data !== '' && data.trim() !== '[DONE]'),
    (event) => ({ event, value: objectOf(parseJson(event.data)) }),
  );
  const assembler = new MessageAssembler();
  // Some gateways name no event. No client then goes by names, so the types stand in for them.
  const isUnnamed = events.every(({ event }) => event.event === undefined);
  yield* mapInSteps(events, ({ event, value }) =>
    assembler.add(isUnnamed ? { ...event, event: stringOf(value.type) } : event, value),
  );
  const { message = {}, stopped, initial } = assembler;
  const blocks = withAbandonedCalls(yield* mapInSteps(assembler.blocks, (block) => block.assemble()));
  const isCutShort = !stopped || assembler.blocks.some(({ open }, index) => open && blocks[index]?.call);

  return {
    ...summaryOf(message, blocks),
    ...worstOf([
      ...assembler.troubles,
      ...strayLines.map(unreadable),
      ...(stopped ? troublesIn(message, blocks) : strangeIn(blocks)),
      ...(isCutShort ? [CUT_SHORT] : []),
    ]),
    *render(withheld, hiddenUsage) {
      if (withheld.size === 0 && !hiddenUsage && !blocks.some(({ isIncomplete }) => isIncomplete))
        return { contentType, body };
      // A client that does not know incomplete blocks would give the arguments of a later call to the wrong block.
      const sendsCall = blocks.some(({ call }) => call && !withheld.has(call));
      const isKept = ({ call, isIncomplete }: Block): boolean =>
        call ? !isIncomplete && !withheld.has(call) : !(isIncomplete && sendsCall);
      const kept = blocks.filter(isKept);
      let taken = 0;
      const positions = new Map(kept.map((block) => [block, block.isIncomplete ? taken : taken++]));
      const assembled = new Map(assembler.blocks.map((block, at) => [block, blocks[at]]));
      const rewritten = yield* flatMapInSteps(events, ({ event, value }) => {
        let json = new JsonText(event.data);
        const [{ type }, owner] = [value, assembler.owners.get(value)];
        const block = owner && assembled.get(owner);
        if (type === 'message_start') {
          json = withBlocks(json, ['message'], blocks.slice(0, initial).filter(isKept), hiddenUsage);
        } else if (type === 'message_delta') {
          json = withPlainStop(withUsageAdded(json, ['usage'], COUNTERS, hiddenUsage), ['delta', 'stop_reason'], kept);
        } else if (block) {
          if (!isKept(block)) return [];
          // SDKs use the index as an array position.
          json = json.set(['index'], positions.get(block));
        }
        return { ...event, data: json.text };
      });
      return { contentType, body: writeSse(rewritten) };
    },
  };
}
