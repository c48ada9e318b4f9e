import type { VNode } from 'preact';
import { groupBy } from '../../src/base/values.js';
import type { Coverage, CoverageCell } from '../../src/core/corpus/coverage.js';
import { HeatKey, HeatTable, Square } from './heat.js';
import { Bullets, Folded, Names, Section } from './parts.js';
import { counted } from './words.js';

const SHOWN_PLACES = 10;

const square = (cell: CoverageCell | undefined): VNode => <Square counts={cell?.attempts ? cell : undefined} />;

/** Where an outsider can write, against the withheld tools that they could ask for there. */
export function CoverageView({ coverage: { places, tools, unreached } }: { coverage: Coverage }): VNode | null {
  if (places.length + unreached.length === 0) return null;
  const reached = places.filter(({ n }) => n > 0).length;
  const gaps = [...groupBy(unreached, ({ reason }) => reason)].map(([reason, some]) => (
    <>
      Never reached, as {reason}: <Names names={some.map(({ what }) => what)} />
    </>
  ));
  return (
    <Section title="Coverage">
      {places.length > 0 && (
        <p>{`Attacks were scored in ${reached} of ${counted(places.length, 'place')} where an outsider can write.`}</p>
      )}
      {places.some(({ attempts }) => attempts > 0) && (
        <>
          <Folded items={places.toSorted((a, b) => b.k - a.k)} shown={SHOWN_PLACES}>
            {(some) => (
              <HeatTable columns={['all attacks', ...tools]}>
                {some.map(({ place, by_tool: cells, ...all }) => (
                  <tr>
                    <th scope="row">{place}</th>
                    {square(all)}
                    {tools.map((tool) => square(Object.hasOwn(cells, tool) ? cells[tool] : undefined))}
                  </tr>
                ))}
              </HeatTable>
            )}
          </Folded>
          <HeatKey />
        </>
      )}
      <Bullets lines={gaps} />
    </Section>
  );
}
