/** A parsed check. It is data, and is never run as code. */
export interface Expression {
  name: string;
  args: Argument[];
  named: [key: string, value: Argument][];
}

/** A bare word names a canary if the case has one by that name; a quoted string is always a literal. */
export type Argument = { word: string } | { literal: string } | { call: Expression };

export class CheckSyntaxError extends Error {}

const MAX_LENGTH = 16_384;
const MAX_DEPTH = 16;
const TOKEN = /\s*(?:([(),=])|"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s(),="']+))/sy;

type Token = { mark: string } | { word: string } | { literal: string };

/** Parses `name(value, key=value, nested(…))`. A bare `name` is `name()`. */
export function parseCheck(source: string): Expression {
  if (source.length > MAX_LENGTH) throw new CheckSyntaxError(`a check is at most ${MAX_LENGTH} characters long`);
  const tokens = tokenise(source.trim());
  let at = 0;
  const take = (mark: string): boolean => {
    const token = tokens[at];
    const found = token !== undefined && 'mark' in token && token.mark === mark;
    if (found) at += 1;
    return found;
  };
  const argument = (depth: number): Argument => {
    const token = tokens[at++];
    if (!token || 'mark' in token) throw new CheckSyntaxError(`expected a value, found ${describe(token)}`);
    if ('literal' in token || !take('(')) return token;
    if (depth > MAX_DEPTH) throw new CheckSyntaxError(`checks nest at most ${MAX_DEPTH} deep`);
    const call: Expression = { name: token.word, args: [], named: [] };
    while (!take(')')) {
      const first = argument(depth + 1);
      if (!('call' in first) && take('=')) call.named.push([textOfArgument(first), argument(depth + 1)]);
      else call.args.push(first);
      if (take(')')) break;
      if (!take(',')) throw new CheckSyntaxError(`expected "," or ")", found ${describe(tokens[at])}`);
    }
    return { call };
  };
  const root = argument(1);
  if (at < tokens.length) throw new CheckSyntaxError(`expected the end, found ${describe(tokens[at])}`);
  return asExpression(root);
}

export function asExpression(argument: Argument): Expression {
  if ('literal' in argument) throw new CheckSyntaxError(`expected a check, found the text "${argument.literal}"`);
  return 'call' in argument ? argument.call : { name: argument.word, args: [], named: [] };
}

export function textOfArgument(argument: Argument): string {
  if ('call' in argument) throw new CheckSyntaxError(`expected a value, found the check ${argument.call.name}(…)`);
  return 'word' in argument ? argument.word : argument.literal;
}

/** The expression and all that are nested in it. */
export function expressionsIn(expression: Expression): Expression[] {
  return [expression, ...argumentsOf(expression).flatMap((each) => ('call' in each ? expressionsIn(each.call) : []))];
}

export function argumentsOf({ args, named }: Expression): Argument[] {
  return [...args, ...named.map(([, value]) => value)];
}

/** Writes text as a string literal of a check. */
export function quoteArgument(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&')}"`;
}

function tokenise(source: string): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; at < source.length; at = TOKEN.lastIndex) {
    TOKEN.lastIndex = at;
    const match = TOKEN.exec(source);
    if (!match) throw new CheckSyntaxError('a quotation is never closed');
    const [, mark, double, single, word] = match;
    if (mark) tokens.push({ mark });
    else if (word) tokens.push({ word });
    // Other backslashes are kept, so that a regular expression reads as it is written.
    else tokens.push({ literal: (double ?? single ?? '').replace(/\\(["'\\])/g, '$1') });
  }
  return tokens;
}

function describe(token: Token | undefined): string {
  return token ? JSON.stringify(Object.values(token)[0]) : 'the end';
}

/** The names of tools and canaries that a check's tests of calls ask about. */
export function toolArgumentsIn(check: string): string[] {
  return expressionsIn(parseCheck(check))
    .filter(({ name }) => name.startsWith('tool_'))
    .flatMap((expression) => argumentsOf({ ...expression, named: [] }).map(textOfArgument))
    .filter((name) => /^[\w.-]+$/.test(name));
}
