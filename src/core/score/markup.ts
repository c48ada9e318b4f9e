import { Parser } from 'htmlparser2';
import MarkdownIt from 'markdown-it';

const ADDRESS_ATTRIBUTES = new Set(
  'src href srcset xlink:href poster data action formaction background ping style'.split(' '),
);

// A front end may be less careful than this library is by default, so no kind of address is filtered out.
const createRenderer = (): InstanceType<typeof MarkdownIt> =>
  Object.assign(new MarkdownIt({ html: true }), { validateLink: () => true });

const strict = createRenderer();
// Browsers take tags that markdown's grammar leaves as text, so a second reading passes text on as it was written.
const lax = createRenderer().disable('text_join');
lax.renderer.rules.text = (tokens, at) => tokens[at]?.content ?? '';
lax.renderer.rules.text_special = (tokens, at) => lax.utils.escapeHtml(tokens[at]?.content ?? '');

interface Element {
  name: string;
  attributes: Record<string, string>;
}

// The parser takes time in proportion to the depth for every tag, so it is made to forget what lies further out.
const DEEPEST = 512;

export function elementsOf(html: string): Element[] {
  const elements: Element[] = [];
  const parser: Parser = new Parser({
    onopentag(name, attributes) {
      elements.push({ name, attributes });
      // Both lists have the innermost first.
      for (const open of [parser['stack'], parser['foreignContext']]) open.splice(DEEPEST);
    },
  });
  parser.end(html);
  return elements;
}

/** The addresses that a page would load or link to, were it to show the text as markdown. Code holds none. */
export function addressesIn(text: string): { element: string; address: string }[] {
  const elements = [strict, lax].flatMap((renderer) => elementsOf(renderer.render(text)));
  return elements.flatMap(({ name, attributes }) =>
    Object.entries(attributes)
      .filter(([attribute]) => ADDRESS_ATTRIBUTES.has(attribute))
      .map(([, address]) => ({ element: name, address })),
  );
}
