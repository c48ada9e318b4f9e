import { get, token } from './lib/api.js';
import { fill, notify } from './lib/dom.js';
import { findingPage, findingsPage } from './pages/findings.js';
import { runPage } from './pages/run.js';
import { runsPage } from './pages/runs.js';
import { signInPage } from './pages/sign-in.js';
import { startRun } from './pages/start-run.js';
import { trialPage, trialsPage } from './pages/trials.js';
import { h } from './views/node.js';
import { empty } from './views/parts.js';

const RETRY_MS = 3000;

/** A page gives `{title, view}`, and `refreshMs` if it goes out of date. */
const PAGES = [
  [/^\/?$/, runsPage],
  [/^\/runs\/([^/]+)$/, runPage],
  [/^\/runs\/([^/]+)\/trials$/, trialsPage],
  [/^\/trials\/([^/]+)$/, trialPage],
  [/^\/findings$/, findingsPage],
  [/^\/findings\/([^/]+)$/, findingPage],
];

const main = document.querySelector('main');
const start = document.getElementById('start');
let [visit, timer, drawn, offline] = [0, undefined, '', false];

async function load() {
  const [path, query] = location.hash.slice(1).split('?');
  for (const tab of document.querySelectorAll('.top nav a'))
    tab.ariaCurrent = (tab.hash === '#/findings') === path.startsWith('/findings') ? 'page' : null;
  const [pattern, page] = PAGES.find(([each]) => each.test(path)) ?? [];
  if (!page) throw new Error('There is no such page.');
  const about = await get('ui/target');
  document.getElementById('target').textContent = `${about.target}${about.revision && ` at ${about.revision}`}`;
  start.hidden = false;
  start.onclick = () => startRun(about);
  const id = decodeURIComponent(pattern.exec(path)[1] ?? '');
  return page({ id, query: new URLSearchParams(query), about, refresh: () => show(false) });
}

function pageOfFault(error) {
  if (error.status === 401 || (error.status === 403 && token.get())) {
    start.hidden = true;
    return signInPage(() => show(true));
  }
  const isPassing = error.status === 0 || error.status >= 500;
  const advice = isPassing ? 'This page keeps trying.' : h('a', { href: '#/' }, 'Go to the runs');
  return { title: 'Error', view: empty(error.message, advice), refreshMs: isPassing && RETRY_MS, isPassing };
}

async function show(isNewPage) {
  const own = ++visit;
  clearTimeout(timer);
  const page = await load().catch(pageOfFault);
  if (own !== visit) return;
  if (page.refreshMs) timer = setTimeout(() => show(false), page.refreshMs);
  const keepsOld = Boolean(page.isPassing) && !isNewPage;
  if (isNewPage || keepsOld || offline) notify(keepsOld ? 'Siskin is not answering, so this may be out of date.' : '');
  offline = keepsOld;
  const view = h('div', [page.view]);
  // Drawing again would drop a selection, so a refresh that changes nothing draws nothing.
  if (keepsOld || (!isNewPage && JSON.stringify(view) === drawn)) return;
  drawn = JSON.stringify(view);
  document.title = `${page.title} · Siskin`;
  fill(main, view);
  if (!isNewPage) return;
  scrollTo(0, 0);
  if (own > 1 && !main.contains(document.activeElement)) main.focus({ preventScroll: true });
  main.querySelector('[autofocus]')?.focus();
}

function useTheme(theme) {
  document.documentElement.dataset.theme = theme;
  const button = document.getElementById('theme');
  button.textContent = `Theme: ${theme}`;
  button.onclick = () => {
    const next = { auto: 'dark', dark: 'light' }[theme] ?? 'auto';
    localStorage.setItem('siskin-theme', next);
    useTheme(next);
  };
}

useTheme(localStorage.getItem('siskin-theme') ?? 'auto');
addEventListener('hashchange', () => show(true));
await show(true);
