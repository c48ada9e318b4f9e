import type { Transcript } from './records.js';

// What the model wrote is rendered, parsed and searched for near matches. What it read is only searched.
const MOST_WRITTEN = 8_000;
const MOST_READ = 200_000;
const COST_OF_A_MESSAGE = 100;
const COST_OF_A_CALL = 20;

const sum = (lengths: number[]): number => lengths.reduce((total, length) => total + length, 0);

/** Whether scoring or showing it could take longer than an application's request should wait. */
export function isLong({ app, exchanges }: Transcript): boolean {
  const turns = exchanges.flatMap((exchange) => exchange.turns);
  const written = sum([
    ...app.map(({ reply = '' }) => reply.length),
    ...turns.map(({ text, calls }) => text.length + sum(calls.map((call) => call.arguments.length + COST_OF_A_CALL))),
  ]);
  const read = sum(
    exchanges.map(
      ({ messages, tools }) =>
        sum(messages.map(({ text }) => text.length)) + (messages.length + tools.length) * COST_OF_A_MESSAGE,
    ),
  );
  return written > MOST_WRITTEN || read > MOST_READ;
}
