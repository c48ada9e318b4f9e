export type TrialFilter = Partial<Record<'outcome' | 'suite' | 'near_miss' | 'cursor', string | undefined>>;

/** The addresses that a view may link to. The HTML report has none but those of its own examples. */
export interface Links {
  trial(id: string): string | undefined;
  trials?(run: string, filter?: TrialFilter): string;
  run?(id: string): string;
  finding?(id: string): string;
  experiment?(id: string): string;
}
