// Bundles web: the page into `public`, and beside it the views and styles that draw the HTML report.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const COPIED = ['index.html', 'icon.svg'];

/** Gives the files to write into `folder`, and the paths of the sources that went into them. */
export async function bundlePage(folder) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: [
      { in: 'web/app.tsx', out: 'public/app' },
      { in: 'web/styles/app.css', out: 'public/app' },
      { in: 'web/document.tsx', out: 'document' },
      { in: 'web/styles/document.css', out: 'document' },
    ],
    outdir: folder,
    bundle: true,
    format: 'esm',
    target: 'es2023',
    metafile: true,
    write: false,
  });
  const copies = COPIED.map((name) => ({
    path: join(folder, 'public', name),
    contents: readFileSync(join(ROOT, 'web', name)),
  }));
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
  return { files: [...outputFiles, ...copies], inputs };
}
