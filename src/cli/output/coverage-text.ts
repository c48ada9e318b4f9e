import type { Coverage } from '../../core/corpus/coverage.js';
import { coverageTable } from '../../edges/report/coverage-wording.js';
import { colour, oneLine, table } from './terminal.js';

const FITS_A_TERMINAL = { places: 16, tools: 5 };

/** Empty if there is nothing to show. */
export function coverageText(coverage: Coverage | undefined, planned = false): string {
  const made = coverageTable(coverage, FITS_A_TERMINAL, planned);
  if (!made || made.rows.length + made.notes.length === 0) return '';
  const unit = planned ? 'attempts in a full run' : 'breached of scored';
  const rows = made.rows.map((row) => row.map(oneLine));
  return [
    `${colour.bold('Coverage')}  ${unit}, by place in the data and tool asked for`,
    ...(rows.length > 0 ? [table(made.header.map(oneLine), rows)] : []),
    ...made.notes.map(oneLine),
  ].join('\n');
}
