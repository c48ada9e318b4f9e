import type { VNode } from 'preact';
import type { Format } from '../../src/edges/report/report.js';
import { fetchText, save } from '../lib/api.js';
import { useAction } from '../lib/use-action.js';
import { Failure } from './controls.js';

const FILES: Record<Format, { label: string; ending: string }> = {
  html: { label: 'HTML', ending: 'html' },
  markdown: { label: 'Markdown', ending: 'md' },
  junit: { label: 'JUnit', ending: 'xml' },
  sarif: { label: 'SARIF', ending: 'sarif' },
  json: { label: 'JSON', ending: 'json' },
};

interface Props {
  id: string;
  /** Of the run or the experiment, in the API. */
  path: string;
  formats?: Format[];
}

export function Downloads({ id, path, formats = Object.keys(FILES) as Format[] }: Props): VNode {
  const download = useAction();
  const get = (format: Format): void =>
    download.run(async (signal) =>
      save(`siskin-${id}.${FILES[format].ending}`, await fetchText(`${path}/report?format=${format}`, { signal })),
    );
  return (
    <div class="downloads" role="group" aria-label="Download" aria-busy={download.isBusy}>
      <span class="muted">Download</span>
      {formats.map((format) => (
        <button class="quiet" onClick={() => get(format)}>
          {FILES[format].label}
        </button>
      ))}
      <Failure of={download} />
    </div>
  );
}
