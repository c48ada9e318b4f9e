import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { signIn, type lockedOut } from '../lib/api.js';
import { Failure } from '../parts/controls.js';

const ERRORS = {
  'no token': undefined,
  'wrong token': 'That is not the admin token.',
  'changed token': 'The admin token has changed. Sign in again.',
};

export function SignIn({ why }: { why: NonNullable<typeof lockedOut.value> }): VNode {
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    document.title = 'Sign in · Siskin';
    field.current?.focus();
  }, []);
  function onSubmit(event: Event): void {
    event.preventDefault();
    signIn(field.current?.value.trim() ?? '');
  }
  return (
    <form class="card sign-in" onSubmit={onSubmit}>
      <h1>Sign in</h1>
      <p class="muted">
        Use the value of <code>admin.token</code>. It is kept until you close this tab.
      </p>
      <label>
        Admin token
        <input
          ref={field}
          type="password"
          required
          autocomplete="off"
          pattern="[ -~]+"
          title="Plain ASCII characters"
        />
      </label>
      <Failure of={{ error: ERRORS[why] }} />
      <div class="actions">
        <button class="primary">Sign in</button>
      </div>
    </form>
  );
}
