/** What pasting or another editor leaves in a file. The parser's own words for these name only their effect. */
const CAUSES: [RegExp, string][] = [
  [/^[ \t\u00a0]*\/[/*]/m, 'a comment starts with #, and not with // or /*'],
  [/^```/m, 'remove the ``` lines of the Markdown code fence'],
  [
    /(^ *-?|:)[\u00a0\u2007\u202f\u3000]/m,
    'a no-break or wide space stands where YAML needs an ordinary one; retype it',
  ],
  [/^ *(- *)?\t/m, 'YAML is indented with spaces, and this line has a tab; replace the tabs with spaces'],
];

/** The cause of a syntax error, if the lines that it spans show a known one. */
export function causeOfSyntaxError(text: string, [from, to]: readonly [number, number]): string | undefined {
  const end = text.indexOf('\n', to);
  const lines = text.slice(text.slice(0, from).lastIndexOf('\n') + 1, end < 0 ? undefined : end);
  return CAUSES.find(([pattern]) => pattern.test(lines))?.[1];
}
