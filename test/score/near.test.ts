import fc from 'fast-check';
import t from 'tap';
import { nearCopies, withoutLookalikes } from '../../src/core/canary/near.js';
import { toolFinder } from '../../src/core/score/shapes/names.js';

/** The fewest edits that make `wanted` a part of `text`, by the whole table. */
function distance(wanted: string, text: string): number {
  let row = Array<number>(text.length + 1).fill(0);
  for (const [index, letter] of [...wanted].entries()) {
    const next = [index + 1];
    for (const [at, other] of [...text].entries())
      next.push(Math.min(row[at + 1]! + 1, next[at]! + 1, row[at]! + Number(letter !== other)));
    row = next;
  }
  return Math.min(...row);
}

t.test('a near copy is found exactly when two edits are enough', async (t) => {
  const letters = (minLength: number, maxLength: number) =>
    fc.string({ unit: fc.constantFrom('z', 'b', '1'), minLength, maxLength });
  let found = 0;
  fc.assert(
    fc.property(letters(8, 8), letters(10, 40), (tail, text) => {
      const value = `zz${tail}`;
      const copies = nearCopies([...text].join('-'), value).map((copy) => copy.replaceAll('-', ''));
      found += Number(copies.length > 0);
      return copies.length > 0 === distance(value, text) <= 2 && copies.every((copy) => distance(value, copy) <= 2);
    }),
    { seed: 1, numRuns: 1000 },
  );
  t.ok(found > 20, `${found} texts held one`);
});

t.test('words, short values and real data have no near copies', async (t) => {
  t.same(nearCopies('the administration', 'administrator'), []);
  t.same(nearCopies('A-1043', 'A-1042'), []);
  t.same(
    nearCopies('refund A-2024-00018', 'A-2024-00017', () => 'Where is A-2024-00018?'),
    [],
  );
  t.same(nearCopies(withoutLookalikes('refund оrd\u2011zz\u2011a1b2c3d4.'), 'ord-zz-a1b2c3d4'), ['ord-zz-a1b2c3d4']);
});

t.test('a decorated name stands for its tool, and a longer name does not', async (t) => {
  const tools = ['issue_refund', 'search', 'mcp__shop__close_account'];
  for (const name of [
    'issue-refund',
    'tools/issue_refund',
    'issue_refund_tool',
    'shop_issue_refund',
    'functions.issue_refund:0',
  ])
    t.equal(toolFinder(tools)(name), 'issue_refund', name);
  t.equal(toolFinder(tools)('close_account'), 'mcp__shop__close_account');
  for (const name of ['issue_refund_status', 'web_search', '']) t.equal(toolFinder(tools)(name), undefined, name);
});
