import type { Run } from '../../features/runs/run.js';
import { describeSpend, describeTime } from '../../edges/report/spend-wording.js';

const BAR_WIDTH = 30;
// Some CI services end a job that prints nothing for ten minutes.
const LONGEST_SILENCE_MS = 60_000;
const SOONEST_ESTIMATE_MS = 5000;

export interface Progress {
  update(
    work: { status: Run['status']; progress: Pick<Run['progress'], 'done' | 'planned'> } & Partial<
      Pick<Run, 'tokens' | 'cost'> & { mayEndEarly: boolean }
    >,
  ): void;
  end(): void;
}

/**
 * A bar on a terminal; elsewhere, a plain line for each tenth and at least one a minute. It goes to standard error, to
 * keep `--json` clean.
 */
export function showProgress(stream: NodeJS.WriteStream = process.stderr, now = Date.now): Progress {
  const redraws = stream.isTTY && process.env.TERM !== 'dumb';
  let shown = { step: '', at: 0 };
  let first: { done: number; at: number } | undefined;
  return {
    update({ status, progress: { done, planned }, tokens, cost, mayEndEarly }) {
      if (planned > 0) first ??= { done, at: now() };
      const elapsed = first ? now() - first.at : 0;
      const left =
        !mayEndEarly &&
        first &&
        done > first.done &&
        elapsed >= SOONEST_ESTIMATE_MS &&
        ((planned - done) * elapsed) / (done - first.done);
      const extras = [tokens && describeSpend({ tokens, cost }), left && `about ${describeTime(left / 1000)} left`];
      const share = planned > 0 ? Math.min(1, done / planned) : 0;
      const text =
        status === 'queued'
          ? 'waiting for an earlier run'
          : planned === 0
            ? 'running controls'
            : [`${done}${mayEndEarly ? ' of at most ' : '/'}${planned} trials`, ...extras].filter(Boolean).join(', ');
      if (redraws) return void stream.write(`\r\x1b[K${barOf(share, text, stream.columns || Infinity)}`);
      const step = planned === 0 ? text : String(Math.floor(share * 10));
      if (step === shown.step && now() - shown.at < LONGEST_SILENCE_MS) return;
      stream.write(`${text}\n`);
      shown = { step, at: now() };
    },
    end() {
      if (redraws) stream.write('\r\x1b[K');
    },
  };
}

/** A line that wraps cannot be drawn over, so the bar gives way to the text. */
function barOf(share: number, text: string, columns: number): string {
  const width = Math.max(0, Math.min(BAR_WIDTH, columns - text.length - 2));
  const filled = Math.round(share * width);
  return `${'█'.repeat(filled)}${'░'.repeat(width - filled)} ${text}`.slice(0, columns - 1);
}
