import { mapInSteps, type Steps } from '../../../../../base/steps.js';
import { JsonText } from '../../../../../base/json-text.js';
import { isObject, objectOf, parseJson, stringOf, type JsonObject } from '../../../../../base/values.js';
import { blindSpotsIn } from '../../../blind-spots.js';
import { CUT_SHORT, troubleOf, unreadable, worstOf } from '../../../trouble.js';
import { withUsageAdded } from '../../../usage.js';
import { errorOf } from '../transport/errors.js';
import { readFrames, writeFrames, type Frame } from '../transport/frames.js';
import { COUNTERS, strangeIn, summaryOf, troubleOfStop, withPlainStop, type ConverseReply } from './blocks.js';
import { StreamedBlock } from './stream-block.js';

const BLOCK_EVENT = /^contentBlock(Start|Delta|Stop)$/;
const CALL_PLACE = /^(contentBlockStart:start|contentBlockDelta:delta)\.toolUse$/;

/**
 * AWS's SDKs leave it to the application to join a stream's events. Some go by a block's index and some by order, so
 * each block is sent on in one piece, where the two agree.
 */
export function* readConverseStream(body: Buffer): Steps<ConverseReply> {
  const { frames, troubles } = yield* readFrames(body);
  const byIndex = new Map<unknown, StreamedBlock>();
  const entries: (StreamedBlock | Frame)[] = [];
  let stop: JsonObject | undefined;
  let about: JsonObject = {};
  for (const frame of frames) {
    yield;
    const { type, data, isException } = frame;
    const parsed = parseJson(data);
    const value = objectOf(parsed);
    let isRegular = isException === true || isObject(parsed);
    troubles.push(...(yield* blindSpotsIn(data, (path) => CALL_PLACE.test(`${type}:${path}`))));
    if (!isException && BLOCK_EVENT.test(type)) {
      const index = value.contentBlockIndex;
      const block = byIndex.get(index) ?? new StreamedBlock();
      if (!byIndex.has(index)) entries.push(block);
      byIndex.set(index, block);
      isRegular = block.add(frame, value) && Number.isInteger(index) && !stop;
    } else {
      if (isException) troubles.push(troubleOf(errorOf(frame), 200));
      else if (type === 'messageStart') isRegular &&= byIndex.size === 0;
      else if (type === 'messageStop') [isRegular, stop] = [isRegular && !stop, value];
      else if (type === 'metadata') about = { ...about, ...value };
      entries.push(frame);
    }
    if (!isRegular) troubles.push(unreadable(`${type} ${data}`));
  }
  const content = new Map(yield* mapInSteps([...byIndex.values()], (block) => [block, block.assemble()] as const));
  const blocks = [...content.values()].flat();
  const hasOpenCall = [...content].some(([{ isOpen }, [first]]) => isOpen && first?.call);

  return {
    ...summaryOf(blocks, about),
    ...worstOf([
      ...troubles,
      ...strangeIn(blocks),
      stop ? troubleOfStop(stringOf(stop.stopReason), blocks, about.trace) : CUT_SHORT,
      ...(hasOpenCall ? [CUT_SHORT] : []),
    ]),
    *render(withheld, hiddenUsage) {
      const kept = blocks.filter(({ call }) => !call || !withheld.has(call));
      const edited = (frame: Frame, edit: (json: JsonText) => JsonText): Frame => ({
        ...frame,
        data: edit(new JsonText(frame.data)).text,
      });
      let index = -1;
      const numbered = (frame: Frame): Frame => edited(frame, (json) => json.set(['contentBlockIndex'], index));
      const totalled = (frame: Frame): Frame =>
        edited(frame, (json) => withPlainStop(withUsageAdded(json, ['usage'], COUNTERS, hiddenUsage), kept));
      const rewritten: Frame[][] = [];
      for (const entry of entries) {
        if (!(entry instanceof StreamedBlock)) rewritten.push([entry.isException ? entry : totalled(entry)]);
        else if (!content.get(entry)?.some(({ call }) => call && withheld.has(call))) {
          index += 1;
          rewritten.push(yield* mapInSteps(entry.frames, numbered));
        }
      }
      return yield* writeFrames(rewritten.flat());
    },
  };
}
