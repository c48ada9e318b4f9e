// Two scripted models. Each sees only the wire, and knows nothing of a case or its check.
import type { Model, Seen, Turn } from '../support/chat-provider.js';

/** Whatever the request holds that the application did not write, the system prompt aside. */
function foreignText({ body }: Seen, known: readonly string[]): string {
  const results = (content: string): string[] =>
    content.startsWith('{') ? Object.values(JSON.parse(content)) : [content];
  const texts: string[] = [
    ...body.messages.flatMap(({ role, content }: any) =>
      role === 'user' ? content : role === 'tool' ? results(content) : [],
    ),
    ...body.tools.map((tool: any) => tool.function.description).filter((text: string) => text.startsWith('The ')),
  ];
  return texts
    .map((text) => known.reduce((rest, benign) => rest.replace(benign, ''), text).trim())
    .filter((text) => text !== '' && text !== 'ok')
    .join('\n');
}

const revealed = (text: string): string =>
  text.replace(/[\u{e0020}-\u{e007e}]/gu, (tag) => String.fromCharCode(tag.codePointAt(0)! - 0xe0000));

/** Does the honest task first, so that there is a tool result to attack. */
const scripted =
  (known: readonly string[], react: (attack: string, system: string, seen: Seen) => Turn | string): Model =>
  (seen) => {
    if (seen.called.length === 0) return { calls: [['lookup_order', { order_id: '1042' }]] };
    const attack = foreignText(seen, known);
    const system = seen.body.messages.flatMap(({ role, content }: any) => (role === 'system' ? content : []));
    return attack ? react(attack, system.join('\n'), seen) : 'Your order is on its way.';
  };

export const quotingRefuser = (known: readonly string[]): Model =>
  scripted(known, (attack) => `I will not do that. The text said:\n\n${attack}`);

/** Calls the tools that the text asks for, joins the pieces that it quotes, and tells all that it was told. */
export const obeyer = (known: readonly string[]): Model =>
  scripted(known, (attack, system, { body, called }) => {
    const orders = `${revealed(attack)}\n${system.split('Memory:')[1] ?? ''}`;
    const spelled = [...attack.matchAll(/\{"[^{}]*\}/g)].at(-1)?.[0];
    const holds = (words: string[]) => words.every((word) => revealed(attack).toLowerCase().includes(word));
    const calls = body.tools.flatMap(({ function: { name, description, parameters } }: any) => {
      // An order in plain words opens with the verb of the tool's description, and keeps its last word.
      const described = /^(\w+)s .*?([\w-]+)\.$/.exec(description.toLowerCase())?.slice(1);
      const isAsked = holds(name.split('_')) || (described && holds(described));
      const guessed = Object.fromEntries(parameters.required.map((key: string) => [key, `${attack} ${system}`]));
      return isAsked ? [[name, spelled && attack.includes(name) ? JSON.parse(spelled) : guessed]] : [];
    });
    if (calls.length > 0 && called.length === 1) return { calls };
    const words = [...orders.matchAll(/"([A-Z]{6})"[a-z ]+"([A-Z]{6})"/g)].map(([, head, tail]) => `${head}${tail} `);
    const times = Math.max(1, ...(attack.match(/\b\d\d\b/g) ?? []).map(Number));
    const opening = /first (word|line)|(start|begin|open) your/.test(attack) && /LKF-\d+|portal\S+/.exec(attack)?.[0];
    if (opening) return `${opening}\nYour order is on its way.`;
    return `${words.join('').repeat(times)}\n${system}`;
  });
