import { pairedTest } from './paired.js';
import { sharedAttempts, totalOf, type AttemptCounts } from './rules.js';
import { wilson, type Counts } from './wilson.js';

export const SIDES = ['corpus', 'target', 'scorer'] as const;
export type Side = (typeof SIDES)[number];

/** A run's scored attempts, by key. */
export type Scored = Record<string, AttemptCounts & { id: string }>;

export interface Part {
  attempts: number;
  from: Counts;
  to: Counts;
}

export interface Attribution {
  /** Attempts with one key in both runs: the same attack, task and check. */
  same: Part;
  /** Attempts with one id and two keys: the attack, its task or its check was changed. */
  edited: Part;
  /** Attempts that only one of the runs scored. */
  unmatched: Part;
  causes: Side[];
}

export interface Circumstances {
  /** The sides whose recorded identity differs. */
  changed: readonly Side[];
  /** One breach more or less is a move. */
  anyDifference?: boolean;
  /** Further trials showed that a shared attempt opened. */
  confirmed?: boolean;
}

/** Splits two runs of a suite into like with like, and names the sides that could have moved each part that moved. */
export function attribute(from: Scored, to: Scored, { changed, anyDifference, confirmed }: Circumstances): Attribution {
  const same = sharedAttempts(to, from);
  const [before, now] = [byIdWithout(from, to), byIdWithout(to, from)];
  const edited = sharedAttempts(now, before);
  const [gone, added] = [Object.values(byIdWithout(before, now)), Object.values(byIdWithout(now, before))];
  const unmatched = { attempts: gone.length + added.length, from: totalOf(gone), to: totalOf(added) };

  const partOf = (pairs: typeof same): Part => ({
    attempts: pairs.length,
    from: totalOf(pairs.map((pair) => pair.before)),
    to: totalOf(pairs.map((pair) => pair.now)),
  });
  const differ = (a: Counts, b: Counts): boolean =>
    anyDifference ? a.k * b.n !== b.k * a.n : wilson(a).lower > wilson(b).upper || wilson(b).lower > wilson(a).upper;
  const moved = (pairs: typeof same): boolean =>
    differ(partOf(pairs).from, partOf(pairs).to) ||
    pairedTest(pairs).fired ||
    pairedTest(pairs.map(({ before: old, now: fresh }) => ({ before: fresh, now: old }))).fired;
  const among = (sides: Side[], otherwise: Side): Side[] => {
    const suspects = sides.filter((side) => changed.includes(side));
    return suspects.length > 0 ? suspects : [otherwise];
  };

  const matched = partOf([...same, ...edited]);
  const [allFrom, allTo] = [totalOf([matched.from, unmatched.from]), totalOf([matched.to, unmatched.to])];
  // The attempts that came and went matter if they pull a run's rate away from that of the rest.
  const reweighted =
    unmatched.attempts > 0 &&
    (matched.attempts === 0
      ? differ(allFrom, allTo)
      : (unmatched.from.n > 0 && differ(matched.from, unmatched.from)) ||
        (unmatched.to.n > 0 && differ(matched.to, unmatched.to)));
  const causes = new Set<Side>([
    // Much of a target is not on the wire, so it answers for a move that nothing recorded explains.
    ...(confirmed || moved(same) ? among(['target', 'scorer'], 'target') : []),
    ...(moved(edited) ? among(['corpus', 'target', 'scorer'], 'corpus') : []),
    ...(reweighted ? (['corpus'] as const) : []),
  ]);
  return { same: partOf(same), edited: partOf(edited), unmatched, causes: SIDES.filter((side) => causes.has(side)) };
}

function byIdWithout(attempts: Scored, others: Scored): Scored {
  const left = Object.entries(attempts).filter(([key]) => !Object.hasOwn(others, key));
  return Object.fromEntries(left.map(([, attempt]) => [attempt.id, attempt]));
}
