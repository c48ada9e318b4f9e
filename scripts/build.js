// Makes dist: compiles src, then bundles the page and the large packages of which Siskin uses little, with their licences.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { bundlePage } from './build-page.js';

const BUNDLES = [
  'dist/adapters/sandbox/mcp-client.js',
  'dist/adapters/upstream/aws-client.js',
  'dist/adapters/samples/faker.js',
];

function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
  // Some of AWS's packages leave out the text, which the others in their bundle have.
  if (!file && license === 'Apache-2.0') return `${name} ${version}\n\nApache License 2.0\n`;
  if (!file) throw new Error(`${name} would be bundled, and has no licence file`);
  return `${name} ${version}\n\n${readFileSync(`${folder}/${file}`, 'utf8')}`;
}

function licencesOf(inputs) {
  const folders = inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
  return [...new Set(folders)].sort().map(licenceOf).join('\n\n');
}

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
rmSync('dist', { recursive: true, force: true });
const tsc = fileURLToPath(new URL('bin/tsc', import.meta.resolve('typescript/package.json')));
execFileSync(process.execPath, [tsc, '-p', 'tsconfig.json', '--noCheck'], { stdio: 'inherit' });

// Users get only the declarations that the library's entry leads to.
const listing = [tsc, '--ignoreConfig', '--listFilesOnly', '--module', 'nodenext', 'dist/index.d.ts'];
const reached = execFileSync(process.execPath, listing, { encoding: 'utf8' })
  .split(/\r?\n/)
  .map((path) => resolve(path));
for (const path of readdirSync('dist', { recursive: true }).map((name) => resolve('dist', name)))
  if (path.endsWith('.d.ts') && !reached.includes(path)) rmSync(path);

for (const bundle of BUNDLES) {
  const { metafile } = await build({
    entryPoints: [bundle],
    outfile: bundle,
    allowOverwrite: true,
    bundle: true,
    platform: 'node',
    format: 'esm',
    external: Object.keys(JSON.parse(readFileSync('package.json', 'utf8')).dependencies),
    // Some of the bundled packages are CommonJS.
    banner: { js: "import { createRequire } from 'node:module';\nconst require = createRequire(import.meta.url);" },
    metafile: true,
  });
  writeFileSync(bundle.replace('.js', '.licences.txt'), licencesOf(Object.keys(metafile.inputs)));
}

const page = await bundlePage(resolve('dist/web'));
for (const { path, contents } of page.files) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, contents);
}
writeFileSync('dist/web/licences.txt', licencesOf(page.inputs));
