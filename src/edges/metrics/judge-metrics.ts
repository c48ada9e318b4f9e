import { Gauge, type Registry } from 'prom-client';
import type { JudgeStanding } from '../../features/judges/judged.js';

type Series = [labels: Record<string, string>, value: number];

/** Read from the store at each scrape, so a calibration from the command line shows at once. */
export function registerJudgeMetrics(registry: Registry, standings: () => Promise<JudgeStanding[]>): void {
  const gauge = (name: string, help: string, labels: string[], seriesOf: (judge: JudgeStanding) => Series[]): Gauge =>
    new Gauge({
      name,
      help,
      labelNames: ['judge', ...labels],
      registers: [registry],
      async collect() {
        const judges = await standings().catch(() => []);
        this.reset();
        for (const judge of judges)
          for (const [own, value] of seriesOf(judge)) this.set({ judge: judge.name, ...own }, value);
      },
    });
  gauge(
    'siskin_judge_error_ratio',
    "The judge's error rates on its calibration set, with their 95% Wilson bounds.",
    ['kind', 'bound'],
    (judge) =>
      (['false_negative', 'false_positive'] as const).flatMap((kind) => {
        const rate = judge[kind];
        const bounds = rate && { ...(rate.n > 0 && { point: rate.k / rate.n }), lower: rate.lower, upper: rate.upper };
        return Object.entries(bounds ?? {}).map(([bound, value]): Series => [{ kind, bound }, value]);
      }),
  );
  gauge('siskin_judge_calibrated', '1 if the judge has a valid calibration, else 0.', [], ({ state }) => [
    [{}, Number(state === 'accepted')],
  ]);
  gauge(
    'siskin_judge_calibration_timestamp_seconds',
    "When the judge's error rates were measured.",
    [],
    ({ calibrated_at: at }) => (at === null ? [] : [[{}, Date.parse(at) / 1000]]),
  );
}
