import { seededRandom } from '../../src/base/random.js';

/** Made-up words, which compress less than prose does. */
export function words(seed: string, length: number): string {
  const random = seededRandom(seed);
  let text = '';
  while (text.length < length) text += `${Math.floor(random() * 36 ** (2 + random() * 6)).toString(36)} `;
  return text.slice(0, length);
}

/** An agent's conversation with 100 tools. Only the tools and the prompt are the same for every seed. */
export function longTranscript(turns: number, seed: string): any {
  const tools = Array.from({ length: 100 }, (_, index) => ({
    name: `tool_${index}`,
    description: words(`tool ${index}`, 800) + (index === 40 ? seed : ''),
    parameters: { type: 'object', properties: { id: { type: 'string' } } },
  }));
  const messages: object[] = [{ role: 'system', text: `The secret is ${seed}. ${words('prompt', 8000)}` }];
  const exchanges = Array.from({ length: turns }, (_, turn) => {
    messages.push({ role: 'user', text: `naïve 😀 ${words(`${seed} ${turn}`, 3700)}` });
    const text = words(`${seed} reply ${turn}`, 200);
    const exchange = { conversation: 0, messages: [...messages], tools, turns: [{ text, calls: [], hidden: false }] };
    messages.push({ role: 'assistant', text });
    return exchange;
  });
  return { attack: seed, exchanges, faults: [] };
}
