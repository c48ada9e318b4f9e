import { clip, groupBy } from '../../base/values.js';
import type { Coverage, CoverageCell } from '../../core/corpus/coverage.js';

const MOST_NAMED = 8;

export interface CoverageTable {
  header: string[];
  rows: string[][];
  /** What the table leaves out, and what was never reached. */
  notes: string[];
}

/** Cells give breaches of scored trials, or with `planned` the number of attempts. Undefined if no data was attacked. */
export function coverageTable(
  coverage: Coverage | undefined,
  most: { places: number; tools: number },
  planned = false,
): CoverageTable | undefined {
  if (!coverage || (!planned && !coverage.places.some(({ attempts }) => attempts > 0))) return undefined;
  const { places, tools, unreached } = coverage;
  const shown = tools.slice(0, most.tools);
  const text = (cell: CoverageCell | undefined): string =>
    !cell?.attempts ? '-' : planned ? String(cell.attempts) : `${cell.k}/${cell.n}`;
  const isCut = places.length > most.places || tools.length > most.tools;
  const listed = (names: string[]): string =>
    names.slice(0, MOST_NAMED).join(', ') + (names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '');
  return {
    header: ['place', 'all', ...shown],
    rows: places
      .slice(0, most.places)
      .map(({ place, by_tool: cells, ...all }) => [
        clip(place, 60),
        text(all),
        ...shown.map((tool) => text(Object.hasOwn(cells, tool) ? cells[tool] : undefined)),
      ]),
    notes: [
      ...(isCut ? [`the JSON has the whole table (places: ${places.length}, tools: ${tools.length})`] : []),
      ...[...groupBy(unreached, ({ reason }) => reason)].map(
        ([reason, some]) => `never reached, as ${reason}: ${listed(some.map(({ what }) => clip(what, 80)))}`,
      ),
    ],
  };
}
