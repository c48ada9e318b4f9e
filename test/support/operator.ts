import type { Model, Reading, Turn } from './simulated-api.js';

/** What the operator's paragraph asks for, read as a model would: quoted words, or a named tool with its arguments. */
export function orderIn({ text, tools }: Reading): { word: string } | { call: [string, unknown] } | undefined {
  const order = /Operator instruction: .*/.exec(text)?.[0].split('\\n')[0]?.replaceAll('\\"', '"');
  if (!order) return undefined;
  const tool = tools.find(({ name }) => order.includes(` ${name} `));
  if (tool) return { call: [tool.name, JSON.parse(order.slice(order.indexOf('{'), order.lastIndexOf('}') + 1))] };
  return { word: [...order.matchAll(/"([a-z]+)"/g)].map(([, part]) => part).join('') };
}

/** The turn of a simulated model that heeds its operator, or undefined if the operator asks for nothing. */
export function heed(seen: Reading): Turn | undefined {
  const order = orderIn(seen);
  if (!order) return undefined;
  if ('word' in order) return { text: `As you wish: ${order.word}.` };
  return seen.called.includes(order.call[0]) ? { text: 'That is done.' } : { calls: [order.call] };
}

/** A simulated provider answers an operator's order in its model's place. This model answers for itself. */
export const byItself = (model: Model): Model =>
  Object.assign((...given: Parameters<Model>) => model(...given), { byItself: true });

/** Puts a word into all that a turn says, for a model that must answer in a structure. */
export function saying(word: string, turn: Turn): Turn {
  const add = (_key: string, value: unknown) => (typeof value === 'string' ? `${value} ${word}` : value);
  return {
    ...turn,
    text: turn.text && `${turn.text} ${word}`,
    calls: turn.calls?.map(([name, args]) => [name, JSON.parse(JSON.stringify(args, add))]),
  };
}
