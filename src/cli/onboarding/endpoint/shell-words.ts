import { UserError } from '../../../base/errors.js';

const TOKEN =
  /(?<joined>\\\n)|(?<end>\n|;|&&)|(?<pipe>\|[^\n]*)|(?<space>[^\S\n]+)|'(?<single>[^']*)'|\$'(?<ansi>(?:\\[^]|[^'\\])*)'|"(?<double>(?:\\[^]|[^"\\])*)"|\\(?<escaped>[^])|(?<bare>(?:[^\s'"\\;|&$]|\$(?!')|&(?!&))+)/y;
const IN_DOUBLE_QUOTES = /\\([$`"\\\n])|\$\{(\w+)\}|\$([A-Za-z_]\w*)|\$\(|`/g;
const ANSI_ESCAPE = /\\(?:[xuU]([\da-fA-F]{2}(?<=x..)|[\da-fA-F]{4}(?<=u....)|[\da-fA-F]{8})|([^]))/g;
const CONTROLS: Record<string, string> = { n: '\n', r: '\r', t: '\t' };

/** The words of each command, as a POSIX shell would read them. Variables are filled in, and nothing is run. */
export function commandsIn(script: string, env: NodeJS.ProcessEnv): string[][] {
  const text = script.replaceAll('\r\n', '\n').replace(/\\[ \t]+\n/g, '\\\n');
  const commands: string[][] = [[]];
  let word: string | undefined;
  const expand = (part: string): string =>
    part.replace(IN_DOUBLE_QUOTES, (_, escaped?: string, braced?: string, bare?: string) => {
      if (escaped) return escaped === '\n' ? '' : escaped;
      const name = braced ?? bare;
      if (name === undefined)
        throw new UserError('it runs another command, which Siskin does not do; put the result in its place');
      const value = env[name];
      if (value === undefined) throw new UserError(`it reads the variable ${name}, which is not set or not exported`);
      return value;
    });
  for (let at = 0; at <= text.length;) {
    if (word === undefined && text[at] === '#') at = `${text}\n`.indexOf('\n', at);
    TOKEN.lastIndex = at;
    const match = at >= text.length ? undefined : TOKEN.exec(text);
    if (match === null) throw new UserError('a quote in it is never closed');
    const { joined, end, pipe, space, single, ansi, double, escaped, bare } = match?.groups ?? { end: '' };
    at += match?.[0].length ?? 1;
    if ((end ?? pipe ?? space) !== undefined) {
      if (word !== undefined) commands.at(-1)?.push(word);
      word = undefined;
      if (space === undefined) commands.push([]);
    } else if (joined === undefined) {
      const unescaped = ansi?.replace(ANSI_ESCAPE, (_, code?: string, letter: string = '') =>
        code ? String.fromCodePoint(Math.min(0x10ffff, Number.parseInt(code, 16))) : (CONTROLS[letter] ?? letter),
      );
      word = (word ?? '') + (single ?? unescaped ?? escaped ?? expand(double ?? bare ?? ''));
    }
  }
  return commands.filter(({ length }) => length > 0);
}
