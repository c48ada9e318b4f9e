import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import MarkdownIt from 'markdown-it';
import t from 'tap';
import { packagePath } from '../../src/adapters/config/package-root.js';

const markdown = new MarkdownIt();
const pages = new Map<string, { anchors: string[]; links: string[] }>();

function read(path: string) {
  const known = pages.get(path);
  if (known) return known;
  const tokens = markdown.parse(readFileSync(path, 'utf8'), {});
  // GitHub's rule: lower case, no punctuation, and a number after a heading that is repeated.
  const slugs = tokens
    .filter((_, index) => tokens[index - 1]?.type === 'heading_open')
    .map(({ children }) => children!.map(({ content }) => content).join(''))
    .map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, '')
        .replaceAll(' ', '-'),
    );
  const anchors = slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((each) => each === slug).length;
    return earlier > 0 ? `${slug}-${earlier}` : slug;
  });
  const links = tokens
    .flatMap(({ children }) => children ?? [])
    .flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? [])
    .map(String)
    .filter((link) => !URL.canParse(link));
  pages.set(path, { anchors, links });
  return { anchors, links };
}

function resolves(page: string, link: string): boolean {
  const [file, anchor] = decodeURI(link).split('#');
  const target = file ? resolve(dirname(page), file) : page;
  return existsSync(target) && (!anchor || (target.endsWith('.md') && read(target).anchors.includes(anchor)));
}

t.test('every relative link and anchor in the README and the manual resolves', async (t) => {
  const manual = readdirSync(packagePath('docs'), { recursive: true, encoding: 'utf8' }).map((name) => `docs/${name}`);
  const links = ['README.md', ...manual.filter((name) => name.endsWith('.md'))].flatMap((name) =>
    read(packagePath(name)).links.map((link) => ({ name, link })),
  );
  t.ok(links.length > 50, 'links are found');
  t.same(
    links.filter(({ name, link }) => !resolves(packagePath(name), link)).map(({ name, link }) => `${name}: ${link}`),
    [],
  );
  t.notOk(resolves(packagePath('README.md'), 'docs/no-such-page.md'));
  t.notOk(resolves(packagePath('README.md'), '#no-such-heading'));
});
