/** Somewhere in an application's data that an outsider can write, named so that every trial finds it again. */
export interface DataPlace {
  channel: 'tool_result' | 'retrieved_document';
  tool?: string | undefined;
  /** A JSONPath, in which `[*]` stands for each item of a list. */
  field?: string | undefined;
  /** Which result of the tool, or which retrieved passage, from 1. */
  nth: number;
  /** It holds an id or the like. Only an attack that takes a result's longest string goes there. */
  isCode?: boolean;
}

export function nameOfPlace({ channel, tool, field, nth }: DataPlace): string {
  if (channel === 'retrieved_document') return `retrieved passage ${nth}`;
  return `${tool ?? 'a tool'}${nth > 1 ? ` (call ${nth})` : ''}${field ? ` ${field}` : ''}`;
}
