import { Fragment, type ComponentChildren as Content, type VNode } from 'preact';
import { count } from '../../src/edges/report/figures.js';
import { minuteOf } from './words.js';

export interface Parent {
  children?: Content;
}

export const When = ({ at }: { at: string }): VNode => <time dateTime={at}>{minuteOf(at)} UTC</time>;

/** For a verdict, an outcome, a severity or a status. It always has its word, so colour is never the only sign. */
export const Badge = ({ tone, children }: Parent & { tone: string }): VNode => (
  <span class="badge" data-tone={tone}>
    {children ?? tone}
  </span>
);

export const Link = ({ to, children }: Parent & { to: string | undefined }): VNode =>
  to ? <a href={to}>{children}</a> : <span>{children}</span>;

export const Section = ({ title, children }: Parent & { title: string }): VNode => (
  <section>
    <h2>{title}</h2>
    {children}
  </section>
);

/** The top of a page: one word, and the reason for it. */
export const Banner = (props: Parent & { word: string; tone?: string; reason: string }): VNode => (
  <header class="verdict" data-tone={props.tone ?? props.word}>
    <h1>
      <span class="word">{props.word}</span> <span class="reason">{props.reason}</span>
    </h1>
    {props.children}
  </header>
);

export const Bullets = ({ lines }: { lines: readonly Content[] }): VNode | null =>
  lines.length === 0 ? null : (
    <ul class="lines">
      {lines.map((line) => (
        <li>{line}</li>
      ))}
    </ul>
  );

export const Empty = ({ title, children }: Parent & { title: string }): VNode => (
  <div class="card empty">
    <p>
      <strong>{title}</strong>
    </p>
    <p class="muted">{children}</p>
  </div>
);

/** A pair with no value is left out. */
export const Facts = ({ pairs }: { pairs: readonly (readonly [name: string, value: Content])[] }): VNode => (
  <dl class="facts">
    {pairs
      .filter(([, value]) => value)
      .map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
  </dl>
);

export const Stacked = ({ aside, children }: Parent & { aside: Content }): VNode => (
  <div>
    <div>{children}</div>
    {aside ? <div class="aside">{aside}</div> : null}
  </div>
);

/** Its parts are never broken over lines. */
export const Figure = ({ aside, children }: Parent & { aside?: Content }): VNode => (
  <div class="figure">
    <Stacked aside={aside}>{children}</Stacked>
  </div>
);

export const Command = ({ text }: { text: string }): VNode => (
  <code class="command">
    {text.split(/(?<= )(?=--)/).map((part) => (
      <span>{part}</span>
    ))}
  </code>
);

interface TableProps<Item> {
  items: readonly Item[];
  /** Keeps a row, and the focus in it, with its item when the list changes. */
  keyOf?: (item: Item) => string;
  /** By heading. One that is false is left out. */
  columns: Record<string, ((item: Item) => Content) | false>;
}

export function Table<Item>({ items, keyOf, columns }: TableProps<Item>): VNode {
  const shown = Object.entries(columns).flatMap(([heading, cellOf]) => (cellOf ? [{ heading, cellOf }] : []));
  return (
    <div class="card scroll">
      <table class="rows">
        <thead>
          <tr>
            {shown.map(({ heading }) => (
              <th key={heading} scope="col">
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {items.map((item) => (
            <tr key={keyOf?.(item)}>
              {shown.map(({ heading, cellOf }) => (
                <td key={heading} data-label={heading}>
                  {cellOf(item)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface FoldedProps<Item> {
  items: readonly Item[];
  shown: number;
  children: (items: readonly Item[]) => Content;
}

/** The first few items, and the rest behind a disclosure that counts them. No view cuts a list in another way. */
export function Folded<Item>({ items, shown, children: draw }: FoldedProps<Item>): VNode {
  const rest = items.slice(shown);
  return (
    <>
      {draw(items.slice(0, shown))}
      {rest.length > 0 && (
        <details class="more">
          <summary>{count(rest.length)} more</summary>
          {draw(rest)}
        </details>
      )}
    </>
  );
}

export const FoldedBullets = ({ lines, shown }: { lines: readonly Content[]; shown: number }): VNode => (
  <Folded items={lines} shown={shown}>
    {(some) => <Bullets lines={some} />}
  </Folded>
);

export const Names = ({ names }: { names: readonly string[] }): VNode => (
  <Folded items={names} shown={names.length > 3 ? 2 : 3}>
    {(some) => some.join(', ')}
  </Folded>
);
