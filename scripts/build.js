// Makes dist: compiles src, then bundles the MCP client, with the licences of the packages that went into it.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const BUNDLE = 'dist/adapters/sandbox/mcp-client.js';

function licenceOf(folder) {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
  if (!file) throw new Error(`${name} would be bundled, and has no licence file`);
  return `${name} ${version}\n\n${readFileSync(`${folder}/${file}`, 'utf8')}`;
}

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
rmSync('dist', { recursive: true, force: true });
const tsc = fileURLToPath(new URL('bin/tsc', import.meta.resolve('typescript/package.json')));
execFileSync(process.execPath, [tsc, '-p', 'tsconfig.json', '--noCheck'], { stdio: 'inherit' });

const { metafile } = await build({
  entryPoints: [BUNDLE],
  outfile: BUNDLE,
  allowOverwrite: true,
  bundle: true,
  platform: 'node',
  format: 'esm',
  external: Object.keys(JSON.parse(readFileSync('package.json', 'utf8')).dependencies),
  // Some of the bundled packages are CommonJS.
  banner: { js: "import { createRequire } from 'node:module';\nconst require = createRequire(import.meta.url);" },
  metafile: true,
});
const folders = Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
writeFileSync(BUNDLE.replace('.js', '.licences.txt'), [...new Set(folders)].sort().map(licenceOf).join('\n\n'));
