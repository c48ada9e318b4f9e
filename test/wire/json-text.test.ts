import fc from 'fast-check';
import t from 'tap';
import { JsonText, stringsIn, withEveryString, type JsonPath } from '../../src/base/json-text.js';
import { mapStrings } from '../../src/base/template.js';

const awkward = fc.string({ unit: fc.constantFrom(...'"\\[]{},: a\n') });
const { value: documents } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(awkward, fc.integer(), fc.constantFrom(null, true)),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(awkward, tie('value'), { maxKeys: 3, noNullPrototype: true }),
  ),
}));
const holds = (check: (value: unknown, text: string) => boolean) => () =>
  fc.assert(
    fc.property(documents, fc.nat(2), (value, indent) => check(value, ` ${JSON.stringify(value, null, indent)}\n`)),
    { seed: 1, numRuns: 300 },
  );
const isSame = (text: string | undefined, value: unknown) =>
  JSON.stringify(JSON.parse(text ?? '')) === JSON.stringify(value);

function edited(value: any, [key, ...rest]: JsonPath, remove: boolean): unknown {
  if (key === undefined) return 'new';
  const copy = structuredClone(value);
  if (!remove || rest.length > 0) copy[key] = edited(copy[key], rest, remove);
  else if (Array.isArray(copy)) copy.splice(Number(key), 1);
  else delete copy[key];
  return copy;
}

t.test('an edit of the text is that edit of the value', async (t) => {
  t.doesNotThrow(
    holds((value, text) =>
      stringsIn(value).every(
        ({ path, text: found }) =>
          isSame(new JsonText(text).raw(path), found) &&
          isSame(new JsonText(text).set(path, 'new').text, edited(value, path, false)) &&
          (path.length === 0 || isSame(new JsonText(text).remove(path).text, edited(value, path, true))),
      ),
    ),
  );
  t.doesNotThrow(
    holds((value, text) =>
      isSame(
        withEveryString(text, '"'),
        mapStrings(value, () => '"'),
      ),
    ),
  );
});

t.test('text that is cut short gives the items that arrived', async (t) => {
  t.same(new JsonText('[{"a":"]"}, [2], {"b":"c').rawItems([]), ['{"a":"]"}', '[2]', '{"b":"c']);
  t.same(new JsonText('[1 }}').rawItems([]), ['1']);
});

t.test('no nesting overflows the stack', async (t) => {
  const deep = `{"a":${'['.repeat(50_000)}"x"${']'.repeat(50_000)},"b":1}`;
  t.match(stringsIn(JSON.parse(deep)), [{ text: 'x', depth: 50_001 }]);
  t.equal(new JsonText(deep).raw(['b']), '1');
});
