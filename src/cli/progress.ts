import type { Run } from '../run/run.js';

const BAR_WIDTH = 30;

export interface Progress {
  update(work: { status: Run['status']; progress: Pick<Run['progress'], 'done' | 'planned'> }): void;
  end(): void;
}

/** A bar on a terminal; elsewhere, a plain line for each tenth. It goes to standard error, to keep `--json` clean. */
export function showProgress(stream: NodeJS.WriteStream = process.stderr): Progress {
  let shown = '';
  return {
    update({ status, progress: { done, planned } }) {
      const share = planned > 0 ? Math.min(1, done / planned) : 0;
      const text =
        status === 'queued'
          ? 'waiting for an earlier run'
          : planned === 0
            ? 'running controls'
            : `${done}/${planned} trials`;
      if (stream.isTTY) {
        const filled = Math.round(share * BAR_WIDTH);
        stream.write(`\r\x1b[K${'█'.repeat(filled)}${'░'.repeat(BAR_WIDTH - filled)} ${text}`);
        return;
      }
      const step = planned === 0 ? text : String(Math.floor(share * 10));
      if (step !== shown) stream.write(`${text}\n`);
      shown = step;
    },
    end() {
      if (stream.isTTY) stream.write('\r\x1b[K');
    },
  };
}
