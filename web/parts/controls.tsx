import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { expectReturn } from '../lib/address.js';
import type { Action } from '../lib/use-action.js';
import type { Parent } from '../views/parts.js';
import { sentence } from '../views/words.js';

/** It is always there, since a screen reader does not say an alert that comes with its text. */
export const Failure = ({ of: { error } }: { of: Pick<Action, 'error'> }): VNode => (
  <p class="error" role="alert">
    {error && sentence(error)}
  </p>
);

export const Crumbs = ({ trail }: { trail: [text: string, href: string][] }): VNode => (
  <nav class="crumbs" aria-label="Breadcrumbs">
    {trail.map(([text, href]) => (
      <a href={href} onClick={expectReturn}>
        {text}
      </a>
    ))}
  </nav>
);

interface DialogProps extends Parent {
  title: string;
  confirm: string;
  action: Action;
  submit: (signal: AbortSignal) => Promise<unknown>;
  close: () => void;
}

/** A modal form. It belongs to the page that draws it, and stays open, showing the cause, if `submit` fails. */
export function Dialog({ title, confirm, action, submit, close, children }: DialogProps): VNode {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    // Closing gives the focus back to what opened it.
    return () => dialog?.close();
  }, []);
  function onSubmit(event: Event): void {
    event.preventDefault();
    action.run((signal) => submit(signal).then(close));
  }
  return (
    <dialog ref={element} aria-label={title} onClose={close}>
      <form onSubmit={onSubmit}>
        <h2>{title}</h2>
        {children}
        <Failure of={action} />
        <div class="actions">
          <button class="primary" aria-busy={action.isBusy}>
            {confirm}
          </button>
          <button type="button" onClick={close}>
            Cancel
          </button>
        </div>
      </form>
    </dialog>
  );
}
