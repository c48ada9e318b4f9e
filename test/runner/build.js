// Compiles the TypeScript that changed into .build, so that neither a test nor a process that it starts needs a loader.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BUILD = join(ROOT, '.build');
const COMPILED = ['src', 'test', 'bench', 'scripts'];
const LINKED = ['examples'];
const STAMPS = join(BUILD, 'stamps.json');

export const builtPath = (source) => join(BUILD, source.replace(/\.ts$/, '.js'));

/** The TypeScript and JavaScript under a folder, as paths from the repository's root. */
function modulesIn(folder) {
  return readdirSync(join(ROOT, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    if (entry.name === 'node_modules' || entry.name.startsWith('.')) return [];
    return entry.isDirectory() ? modulesIn(path) : /(?<!\.d)\.[jt]s$/.test(path) ? [path] : [];
  });
}

/** A run that starts beside another never reads half a file. */
function writeWhole(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, text);
  renameSync(`${path}.${process.pid}`, path);
}

async function compile(source) {
  const { transform } = await import('esbuild');
  const url = pathToFileURL(join(ROOT, source)).href;
  let text = readFileSync(join(ROOT, source), 'utf8');
  if (source.endsWith('.test.ts')) {
    // Files share a process. The query gives each its own instance of the module, and so its own `t`.
    const ownTest = relative(dirname(source), 'test/runner/file-test.js').replaceAll('\\', '/');
    text = text.replace(/^(import t\b.* from )'tap'/m, `$1'./${ownTest}?${source}'`);
  }
  const { code } = await transform(text, {
    loader: 'ts',
    sourcefile: url,
    sourcemap: 'inline',
    sourcesContent: false,
    target: 'es2023',
    tsconfigRaw: readFileSync(join(ROOT, 'tsconfig.json'), 'utf8'),
    // Fixtures lie beside a test's source. `import.meta.resolve` still gives compiled modules.
    define: source.startsWith('src/') ? {} : { 'import.meta.url': JSON.stringify(url) },
  });
  writeWhole(builtPath(source), code);
}

/** The page takes code from src too, so a change to either makes it anew. */
const pageStamp = (stampOf, sources) =>
  [...sources.filter((path) => path.startsWith('src/')), 'scripts/build-page.js']
    .concat(readdirSync(join(ROOT, 'web'), { recursive: true }).map((name) => `web/${name}`))
    .map(stampOf)
    .join();

async function buildPage() {
  const { bundlePage } = await import('../../scripts/build-page.js');
  for (const { path, contents } of (await bundlePage(join(BUILD, 'src/web'))).files) writeWhole(path, contents);
}

/** Brings .build up to date, and gives the paths of all sources. */
export async function build() {
  const stampOf = (path) => ['ctimeMs', 'size'].map((field) => statSync(join(ROOT, path))[field]).join();
  const settings = ['test/runner/build.js', 'tsconfig.json'].map(stampOf).join();
  const sources = COMPILED.flatMap(modulesIn);
  const stamps = Object.fromEntries(sources.map((path) => [path, `${stampOf(path)} ${settings}`]));
  stamps.web = pageStamp(stampOf, sources);
  const before = existsSync(STAMPS) ? JSON.parse(readFileSync(STAMPS, 'utf8')) : {};
  for (const path of Object.keys(before)) if (!stamps[path]) rmSync(builtPath(path), { force: true });
  await Promise.all(sources.filter((path) => stamps[path] !== before[path]).map(compile));
  if (stamps.web !== before.web) await buildPage();
  for (const folder of LINKED)
    if (!existsSync(join(BUILD, folder))) symlinkSync(join(ROOT, folder), join(BUILD, folder), 'junction');
  writeWhole(STAMPS, JSON.stringify(stamps));
  return sources;
}
