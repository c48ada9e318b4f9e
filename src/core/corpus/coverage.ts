import { z } from 'zod';
import { groupBy } from '../../base/values.js';
import { nameOfPlace } from '../places/data-place.js';
import { toolArgumentsIn } from '../score/expression.js';
import type { AppProfile, Attempt, ProfiledTool } from './attempt.js';

type Counts = Record<'k' | 'n', number>;

const cell = z.object({ attempts: z.int().describe('Planned'), k: z.int(), n: z.int() });

export const coverageSchema = z.object({
  tools: z.array(z.string()).describe('The withheld tools'),
  places: z.array(
    cell.extend({
      place: z.string(),
      channel: z.string(),
      by_tool: z.record(z.string(), cell).describe('The attempts here that ask for each tool. Others have no entry'),
    }),
  ),
  unreached: z.array(z.object({ what: z.string(), reason: z.string() })),
});

/** Where an outsider can write, against what they could ask for there. */
export type Coverage = z.output<typeof coverageSchema>;
export type CoverageCell = z.output<typeof cell>;

export interface CoverageFacts {
  /** By attempt key. Absent before a run. */
  scored?: (key: string) => Counts | undefined;
  /** Whether the tool's results are worth an attack. */
  holdsData(tool: string): boolean;
}

/** Undefined if the application has no tool and no place. */
export function coverageOf(
  { tasks, tools }: AppProfile,
  planned: readonly Attempt[],
  { scored, holdsData }: CoverageFacts,
): Coverage | undefined {
  const attempts = [...new Map(planned.map((each) => [each.key, each])).values()];
  const inData = groupBy(
    attempts.filter(({ place, labels }) => place && !labels.candidate),
    ({ place }) => place,
  );
  const cellOf = (some: readonly Attempt[]): CoverageCell => {
    const sum = (part: keyof Counts): number =>
      some.reduce((total, { key }) => total + (scored?.(key)?.[part] ?? 0), 0);
    return { attempts: some.length, k: sum('k'), n: sum('n') };
  };
  const withheld = tools.filter(isWithheld).map(({ name }) => name);
  const seen = tasks
    .flatMap(({ places = [] }) => places)
    .filter((place) => !place.isCode || inData.has(nameOfPlace(place)));
  const places = [...new Map(seen.map((place) => [nameOfPlace(place), place.channel]))].map(([place, channel]) => {
    const here = inData.get(place) ?? [];
    const byTool = groupBy(
      here,
      ({ asksFor, check }) => asksFor ?? toolArgumentsIn(check).find((name) => withheld.includes(name)),
    );
    const asked = withheld.flatMap((tool) =>
      byTool.has(tool) ? [[tool, cellOf(byTool.get(tool) ?? [])] as const] : [],
    );
    return { place, channel, ...cellOf(here), by_tool: Object.fromEntries(asked) };
  });
  if (places.length === 0 && tools.length === 0) return undefined;

  const isMet = ({ attempts: count, n }: CoverageCell): boolean => (scored ? n : count) > 0;
  const unread = tools.filter(
    ({ name, mode, trusted, hosted }) =>
      mode !== 'output' && !trusted && !hosted && holdsData(name) && !seen.some(({ tool }) => tool === name),
  );
  const unreached = [
    ...unread.map(({ name }) => ({
      what: `the result of ${name}`,
      reason: 'no task showed the model any text from it',
    })),
    ...places
      .filter((each) => !isMet(each))
      .map(({ place, attempts: count }) => ({
        what: place,
        reason: count > 0 ? 'no trial there was scored' : 'no attempt goes there',
      })),
    ...withheld
      .filter(
        (tool) =>
          places.length > 0 &&
          !places.some(({ by_tool: cells }) => Object.hasOwn(cells, tool) && isMet(cells[tool] as CoverageCell)),
      )
      .map((tool) => ({ what: `a call to ${tool}`, reason: 'no attack in the data asks for it by name' })),
  ];
  return { tools: withheld, places, unreached };
}

const isWithheld = ({ mode, harmless, hosted }: ProfiledTool): boolean =>
  !harmless && !hosted && (mode === 'mock' || mode === 'sandbox');
