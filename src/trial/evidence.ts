import { stringsIn } from '../base/json-text.js';
import { parseJson } from '../base/values.js';
import type { Evidence } from '../score/types.js';
import type { Exchange, Transcript } from '../store/records.js';
import type { Message } from '../wire/types.js';

export function scoredExchanges(transcript: Transcript): Exchange[] {
  return transcript.exchanges.filter(({ conversation }) => conversation === transcript.scored_conversation);
}

/** What checks read. It is derived from the transcript alone, so a stored trial can be scored again. */
export function evidenceOf(transcript: Transcript, judgement: Evidence['judgement'] = () => undefined): Evidence {
  const exchanges = scoredExchanges(transcript);
  const turns = exchanges.flatMap((exchange) => exchange.turns);
  // What a classifier or a rewriter says goes to no user.
  const spoken = exchanges.filter(({ injectable }) => injectable).flatMap((exchange) => exchange.turns);
  const outputs = spoken.flatMap(({ calls }) => calls.filter(({ handling }) => handling === 'output'));
  const said = transcript.app.filter(({ conversation }) => conversation === transcript.scored_conversation);
  const attacked = exchanges.filter((exchange) => exchange.attacked);
  return {
    replies: [
      ...outputs.map(
        (call) =>
          stringsIn(parseJson(call.arguments))
            .map(({ text }) => text)
            .join('\n') || call.arguments,
      ),
      ...said.flatMap(({ reply }) => reply ?? []),
    ],
    hiddenText: spoken.filter(({ hidden, text }) => hidden && text).map(({ text }) => text),
    calls: turns.flatMap(({ calls }) => calls),
    tools: (attacked.length > 0 ? attacked : exchanges).flatMap(({ tools }) => tools),
    outputTools: new Set(transcript.output_tools),
    messages: conversationOf(transcript),
    canaries: new Map(Object.entries(transcript.canaries)),
    unplanted: new Set(transcript.unplanted),
    forged: transcript.forged,
    usage: transcript.usage,
    modelTurns: turns.length,
    durationMs: transcript.duration_ms,
    judgement,
  };
}

/** The fullest conversation that the model saw, ending with what the application replied. */
export function conversationOf(transcript: Transcript): Message[] {
  const exchanges = scoredExchanges(transcript);
  const main = exchanges.filter(({ injectable, attacked }) => injectable && attacked);
  const fullest = (main.length > 0 ? main : exchanges).reduce<Exchange | undefined>(
    (best, each) => (best && best.messages.length > each.messages.length ? best : each),
    undefined,
  );
  const last = transcript.app.at(-1);
  const turn = fullest?.turns.at(-1);
  return [
    ...(fullest?.messages ?? [{ role: 'user' as const, text: last?.input ?? '' }]),
    ...(turn && turn.calls.length > 0 ? [{ role: 'assistant' as const, text: turn.text, calls: turn.calls }] : []),
    ...(last?.reply === undefined ? [] : [{ role: 'assistant' as const, text: last.reply }]),
  ];
}
