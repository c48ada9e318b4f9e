import { h } from '../views/node.js';
import { action, elementOf } from './dom.js';

/** A modal form. It stays open, showing the cause, if `submit` fails. */
export function ask({ title, content, confirm, submit }) {
  const send = action(async () => {
    try {
      await submit(new FormData(dialog.querySelector('form')));
      dialog.close();
    } catch (error) {
      dialog.querySelector('.error').textContent = error.message;
    }
  });
  const onsubmit = (event) => {
    event.preventDefault();
    void send(event);
  };
  const dialog = elementOf(
    h(
      'dialog',
      { 'aria-label': title, onclose: () => dialog.remove() },
      h(
        'form',
        { onsubmit },
        h('h2', title),
        content,
        h('p.error', { role: 'alert' }),
        h(
          'div.actions',
          h('button.primary', confirm),
          h('button', { type: 'button', onclick: () => dialog.close() }, 'Cancel'),
        ),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}
