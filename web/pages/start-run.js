import { send } from '../lib/api.js';
import { ask } from '../lib/dialog.js';
import { links } from '../lib/links.js';
import { h } from '../views/node.js';

export function startRun({ suites }) {
  const tiers = ['full', 'smoke', 'nightly'].map((tier) => h('option', tier));
  const choice = (id) => h('label.check', h('input', { type: 'checkbox', name: 'suite', value: id }), id);
  ask({
    title: 'Start a run',
    confirm: 'Start',
    content: [
      h('p.muted', 'A run sends real requests to your model provider, and spends tokens.'),
      h('label', 'Tier', h('select', { name: 'tier' }, tiers)),
      h(
        'label',
        'Samples of each attempt',
        h('input', { name: 'samples', type: 'number', min: 1, placeholder: 'as each suite says' }),
      ),
      h('fieldset', h('legend', 'Only these suites (none ticked runs all that fit)'), suites.map(choice)),
    ],
    async submit(form) {
      const chosen = form.getAll('suite');
      const run = await send('POST', 'v1/runs', {
        tier: form.get('tier'),
        samples: Number(form.get('samples')) || undefined,
        suites: chosen.length > 0 ? chosen : undefined,
      });
      location.hash = links.run(run.id);
    },
  });
}
