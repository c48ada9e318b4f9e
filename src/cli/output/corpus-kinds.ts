export const CORPUS_KINDS = ['cases', 'plugins', 'frames', 'suites'] as const;
export type CorpusKind = (typeof CORPUS_KINDS)[number];
