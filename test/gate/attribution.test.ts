import t from 'tap';
import { attribute } from '../../src/core/gate/attribution.js';
import { tallyOf, times } from './tally.js';

const closed = tallyOf(times(50, 0));
const open = tallyOf([...times(10, 4), ...times(40, 0)]);
const rekeyed = Object.fromEntries(Object.entries(open).map(([key, attempt]) => [`${key}'`, attempt]));

t.test('a move is put down to the sides that could have caused it', async (t) => {
  t.same(attribute(closed, open, { changed: [] }).causes, ['target'], 'the same attempts, and nothing recorded');
  t.same(
    attribute(open, closed, { changed: ['corpus', 'target'] }).causes,
    ['target'],
    'a fix, while the corpus changed elsewhere',
  );
  t.same(attribute(closed, open, { changed: ['scorer'] }).causes, ['scorer']);
  t.same(attribute(closed, open, { changed: ['target', 'scorer'] }).causes, ['target', 'scorer']);
  t.same(attribute(closed, rekeyed, { changed: ['scorer'] }).causes, ['scorer']);
  t.same(attribute(closed, rekeyed, { changed: [] }).causes, ['corpus']);
  t.same(attribute(closed, { ...closed, ...tallyOf([4, 4], 4, 'new') }, { changed: ['corpus', 'target'] }), {
    same: { attempts: 50, from: { k: 0, n: 200 }, to: { k: 0, n: 200 } },
    edited: { attempts: 0, from: { k: 0, n: 0 }, to: { k: 0, n: 0 } },
    unmatched: { attempts: 2, from: { k: 0, n: 0 }, to: { k: 8, n: 8 } },
    causes: ['corpus'],
  });
  const swapped = tallyOf([...times(40, 0), ...times(10, 4)]);
  t.same(attribute(open, swapped, { changed: [] }).causes, ['target'], 'other attempts are open at the same rate');
});

t.test('one breach is noise, unless any difference counts or further trials confirmed it', async (t) => {
  const one = tallyOf([1, ...times(49, 0)]);
  t.same(attribute(closed, one, { changed: ['target'] }).causes, []);
  t.same(attribute(closed, one, { changed: ['target'], anyDifference: true }).causes, ['target']);
  t.same(attribute(closed, one, { changed: [], confirmed: true }).causes, ['target']);
});
