// Runs every stage of the growth benchmark on a short input, and prints the patterns that Siskin built on the way.
const built = new Set<string>();
globalThis.RegExp = new Proxy(RegExp, {
  construct(target, args: [string, string?]) {
    const pattern = new target(...args);
    const caller = new Error().stack?.split('\n')[2] ?? '';
    if (caller.includes('/src/') && !caller.includes('/node_modules/')) built.add(String(pattern));
    return pattern;
  },
});

const { STAGES } = await import('../../bench/growth/stages.js');
for (const stage of Object.values(STAGES)) for (const prepare of Object.values(stage)) await prepare(300)();
console.log(JSON.stringify([...built]));
