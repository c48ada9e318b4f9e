import type { AST } from '@eslint-community/regexpp';
import { parsePattern } from './patterns.js';

/** The symbols of a canary pattern, each with every character that it may stand for. */
const SYMBOLS = [
  ['#', '0123456789abcdef'],
  ['9', '0123456789'],
  ['@', 'BCDFGHJKLMNPQRSTVWX'],
] as const;
const PRINTABLE = [...'zZ', ...Array.from({ length: 94 }, (_, index) => String.fromCharCode(33 + index)), ' '];
const LONGEST = 512;

export const literalShape = (text: string): string => text.replace(/[#9@\\]/g, '\\$&');

/** How many of a shape's characters are drawn at random. */
export const drawnIn = (shape: string): number => shape.replace(/\\.|[^#9@]/gs, '').length;

/**
 * A canary pattern that follows a regular expression, with open repeats `stretch` long. Assertions are passed over,
 * so the caller tests a drawn value. Undefined if the expression cannot be read.
 */
export function shapeOfRegex(source: string, stretch: number): string | undefined {
  const first = ([alternative]: AST.Alternative[]): string => alternative?.elements.map(shapeOf).join('') ?? '';
  function shapeOf(element: AST.Element): string {
    switch (element.type) {
      case 'Character':
        return literalShape(String.fromCodePoint(element.value));
      case 'CharacterClass':
      case 'CharacterSet':
        return shapeOfClass(new RegExp(element.raw, element.raw.includes('\\p') ? 'u' : ''));
      case 'Group':
      case 'CapturingGroup':
        return first(element.alternatives);
      case 'Quantifier': {
        const once = shapeOf(element.element);
        const stretches = once.length === 1 && element.element.type !== 'Character';
        const times = Math.max(element.min, stretches ? Math.min(stretch, element.max) : 0);
        if (once.length * times > LONGEST) throw new RangeError('too long');
        return once.repeat(times);
      }
      default:
        return '';
    }
  }
  try {
    return first(parsePattern(source).alternatives);
  } catch {
    return undefined;
  }
}

function shapeOfClass(members: RegExp): string {
  const holds = (character: string): boolean => members.test(character);
  const symbol = SYMBOLS.find(([, alphabet]) => [...alphabet].every(holds))?.[0];
  return symbol ?? literalShape(PRINTABLE.find(holds) ?? '');
}
