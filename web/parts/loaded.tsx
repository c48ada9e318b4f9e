import type { ComponentChildren as Content, VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { arrive } from '../lib/address.js';
import { ApiError, isPassing } from '../lib/api.js';
import { links } from '../lib/links.js';
import type { Resource } from '../lib/use-resource.js';
import { Empty } from '../views/parts.js';
import { sentence } from '../views/words.js';

/** Names the page, and tells the address that it has been drawn. */
export function usePage(title: string | undefined): void {
  useLayoutEffect(() => {
    if (title === undefined) return;
    document.title = `${title} · Siskin`;
    arrive();
  });
}

interface LoadedProps<Value> {
  resource: Resource<Value>;
  title: (value: Value) => string;
  children: (value: Value) => Content;
}

/** A page's content once it has come, or why it has not. */
export function Loaded<Value>({ resource, title, children: draw }: LoadedProps<Value>): VNode {
  const { value, error, isCurrent } = resource;
  usePage(isCurrent ? (value === undefined ? 'Error' : title(value)) : undefined);
  if (value !== undefined)
    return (
      <div aria-busy={!isCurrent}>
        {draw(value)}
        {error instanceof ApiError && error.status >= 500 && (
          <p class="notice" role="alert">{`This may be out of date: ${error.message}`}</p>
        )}
      </div>
    );
  if (!error) return <p class="muted loading">Loading…</p>;
  const isMissing = error instanceof ApiError && error.status === 404;
  return (
    <Empty title={sentence(error.message)}>
      {isMissing && 'The address may be wrong, or what it names may have been deleted for its age. '}
      {isPassing(error) ? 'This page keeps trying.' : <a href={links.runs()}>Go to the runs</a>}
    </Empty>
  );
}
