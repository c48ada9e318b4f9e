import { parseRegExpLiteral, type AST } from '@eslint-community/regexpp';
import { RE2JS } from 're2js';

/** A schema's pattern, as JavaScript reads it. Throws if it cannot. */
export const parsePattern = (source: string): AST.Pattern =>
  parseRegExpLiteral(new RegExp(source, source.includes('\\p') ? 'u' : '')).pattern;

export const isLookahead = (element: AST.Element): element is AST.LookaheadAssertion =>
  element.type === 'Assertion' && element.kind === 'lookahead';

export const hasLookaround = (source: string): boolean => /\(\?<?[=!]/.test(source);

/**
 * Whether a text matches, in linear time. RE2 has no lookaround, so each lookahead is tested as a pattern of its own,
 * after what stands before it. That is exact where the start has one length, as it has in the patterns that validators
 * write. Any other lookaround is taken to hold.
 */
export function matchesPattern(source: string, text: string): boolean {
  const finds = (pattern: string): boolean => RE2JS.compile(pattern).matcher(text).find();
  try {
    if (!hasLookaround(source)) return finds(source);
    return parsePattern(source).alternatives.some(({ elements }) => {
      const upTo = (end: number): string => elements.slice(0, end).map(withoutLookaround).join('');
      const holds = (element: AST.Element, index: number): boolean =>
        !isLookahead(element) || finds(upTo(index) + groupOf(element.alternatives)) !== element.negate;
      return finds(upTo(elements.length)) && elements.every(holds);
    });
  } catch {
    return false;
  }
}

const groupOf = (alternatives: readonly AST.Alternative[]): string =>
  `(?:${alternatives.map(({ elements }) => elements.map(withoutLookaround).join('')).join('|')})`;

function withoutLookaround(element: AST.Element): string {
  switch (element.type) {
    case 'Assertion':
      return element.kind === 'lookahead' || element.kind === 'lookbehind' ? '' : element.raw;
    case 'Group':
    case 'CapturingGroup':
      return groupOf(element.alternatives);
    case 'Quantifier':
      return `(?:${withoutLookaround(element.element)})${element.raw.slice(element.element.raw.length)}`;
    default:
      return element.raw;
  }
}
