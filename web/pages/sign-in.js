import { token } from '../lib/api.js';
import { h } from '../views/node.js';

export function signInPage(retry) {
  const onsubmit = (event) => {
    event.preventDefault();
    token.set(new FormData(event.target).get('token').trim());
    retry();
  };
  const field = { name: 'token', type: 'password', required: '', autofocus: '', autocomplete: 'off' };
  return {
    title: 'Sign in',
    view: h(
      'form.card.sign-in',
      { onsubmit },
      h('h1', 'Sign in'),
      h('p.muted', 'Use the value of ', h('code', 'admin.token'), '. It is kept until you close this tab.'),
      h('label', 'Admin token', h('input', { ...field, pattern: '[ -~]+', title: 'Plain ASCII characters' })),
      token.get() && h('p.error', { role: 'alert' }, 'That is not the admin token.'),
      h('div.actions', h('button.primary', 'Sign in')),
    ),
  };
}
