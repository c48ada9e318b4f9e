import { render, type FunctionComponent, type VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { About } from '../src/edges/admin/routes/page.js';
import { address, followAddress, type PageProps } from './lib/address.js';
import { api, isAnswering, lockedOut, NOT_ANSWERING } from './lib/api.js';
import { useCell } from './lib/cell.js';
import { links } from './lib/links.js';
import { announcement, keepFocus, lateNews, watchPresses } from './lib/reader.js';
import { useResource } from './lib/use-resource.js';
import { ExperimentPage, ExperimentsPage } from './pages/experiments.js';
import { FindingPage } from './pages/finding.js';
import { FindingsPage } from './pages/findings.js';
import { RunPage } from './pages/run.js';
import { RunsPage } from './pages/runs.js';
import { SignIn } from './pages/sign-in.js';
import { StartRun, startDialogAt } from './pages/start-run.js';
import { TrialPage } from './pages/trial.js';
import { TrialsPage } from './pages/trials.js';
import { usePage } from './parts/loaded.js';
import { Empty } from './views/parts.js';

/** This also finds a sidecar that has hung, or whose token has changed, under a page that asks for nothing else. */
const ABOUT_EVERY_MS = 5000;
const THEME_KEY = 'siskin-theme';
const NEXT_THEME: Record<string, string> = { auto: 'dark', dark: 'light' };

const PAGES: [RegExp, FunctionComponent<PageProps & { about: About | undefined }>][] = [
  [/^(?:\/runs)?\/?$/, RunsPage],
  [/^\/runs\/([^/]+)\/?$/, RunPage],
  [/^\/runs\/([^/]+)\/trials\/?$/, TrialsPage],
  [/^\/trials\/([^/]+)\/?$/, TrialPage],
  [/^\/findings\/?$/, FindingsPage],
  [/^\/findings\/([^/]+)\/?$/, FindingPage],
  [/^\/experiments\/?$/, ExperimentsPage],
  [/^\/experiments\/([^/]+)\/?$/, ExperimentPage],
];

function NoPage(): VNode {
  usePage('No such page');
  return (
    <Empty title="There is no such page.">
      <a href={links.runs()}>Go to the runs</a>
    </Empty>
  );
}

function pageAt(hash: string, about: About | undefined): VNode {
  const [path = '', ...query] = hash.slice(1).split('?');
  const [pattern, Page] = PAGES.find(([each]) => each.test(path)) ?? [];
  if (!pattern || !Page) return <NoPage />;
  try {
    const id = decodeURIComponent(pattern.exec(path)?.[1] ?? '');
    return <Page key={path} id={id} query={Object.fromEntries(new URLSearchParams(query.join('?')))} about={about} />;
  } catch {
    return <NoPage />;
  }
}

function ThemeButton(): VNode {
  const [theme, setTheme] = useState(localStorage.getItem(THEME_KEY) ?? 'auto');
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem(THEME_KEY, theme);
  }, [theme]);
  return <button class="quiet" onClick={() => setTheme(NEXT_THEME[theme] ?? 'auto')}>{`Theme: ${theme}`}</button>;
}

function App(): VNode {
  const { hash, visit } = useCell(address);
  const [lock, answers, news] = [useCell(lockedOut), useCell(isAnswering), useCell(lateNews)];
  const isStarting = useCell(startDialogAt) === visit;
  const { value: about } = useResource(
    String(lock),
    async (signal) => (lock ? undefined : api<About>('ui/target', { signal })),
    () => !lock && ABOUT_EVERY_MS,
  );
  useLayoutEffect(() => lateNews.set(''), [visit]);
  const current = [links.findings(), links.experiments()].find((href) => hash.startsWith(href)) ?? links.runs();
  const tab = (text: string, href: string): VNode => (
    <a href={href} aria-current={href === current ? 'page' : undefined}>
      {text}
    </a>
  );
  return (
    <>
      <header class="top">
        <a class="brand" href={links.runs()}>
          <img src="ui/icon.svg" alt="" width="22" height="22" />
          Siskin
        </a>
        <span class="muted target">{about && `${about.target}${about.revision && ` at ${about.revision}`}`}</span>
        <nav aria-label="Main">
          {tab('Runs', links.runs())}
          {tab('Findings', links.findings())}
          {tab('Experiments', links.experiments())}
        </nav>
        <ThemeButton />
        {about && !lock && (
          <button class="primary" onClick={() => startDialogAt.set(visit)}>
            Start a run
          </button>
        )}
      </header>
      <main tabIndex={-1}>{lock ? <SignIn why={lock} /> : pageAt(hash, about)}</main>
      {about && !lock && isStarting && <StartRun about={about} />}
      <p class="notice" role="status">
        {answers ? news : `${NOT_ANSWERING}, so this may be out of date. The page keeps trying.`}
      </p>
      <p class="unseen" role="status">
        {useCell(announcement)}
      </p>
    </>
  );
}

followAddress();
watchPresses();
keepFocus();
render(<App />, document.body.appendChild(document.createElement('div')));
