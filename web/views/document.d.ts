export type ViewNode = string | { tag: string; attributes: Record<string, string | number>; children: ViewNode[] };

/** Takes a `Report`. */
export function reportDocument(report: object): ViewNode;
