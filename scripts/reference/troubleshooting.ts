import { USUAL_CURES, type FaultCode } from '../../src/core/fault/codes.js';
import { FAULT_MEANINGS, FAULT_TOPICS } from '../../src/core/fault/meanings.js';
import { blocks, code, prose, table } from './markdown.js';

/** Cures are written for a terminal, so their keys and JSONPaths have no backticks. */
const withCode = (text: string): string => prose(text.replace(/\$\.\S*\w|\b[a-z]+(?:[._][a-z]+)+\b/g, code));

export function troubleshootingPage(): string {
  const codes = Object.keys(FAULT_MEANINGS) as FaultCode[];
  const rowOf = (fault: FaultCode): string[] => {
    const [, meaning, advice] = FAULT_MEANINGS[fault];
    return [code(fault), withCode(meaning), withCode(advice ?? USUAL_CURES[fault] ?? '')];
  };
  return blocks(
    '# Troubleshooting',
    'Start with `siskin doctor`. It plays each task once with no attack, and shows what Siskin sees.',
    "Every fault has a code, which `--json` and the API give as `fault.code`. If the fault's own message names a cure, try that first, since it fits what Siskin saw.",
    ...Object.entries(FAULT_TOPICS).map(([topic, heading]) =>
      blocks(
        `## ${heading}`,
        table(
          ['code', 'what it means', 'what to do'],
          codes.filter((each) => FAULT_MEANINGS[each][0] === topic).map(rowOf),
        ),
      ),
    ),
  );
}
