import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { z } from 'zod';
import { UserError } from '../../base/errors.js';
import { choice } from '../../base/schema.js';
import { messageOf } from '../../base/values.js';
import { FileValue } from '../../adapters/config/document.js';
import { InvalidFilesError, type Problem } from '../../adapters/config/problems.js';
import { causeOfFileError, readSavedText, readText } from '../../adapters/config/read-text.js';
import { chatFormat } from '../../core/wire/formats/chat/format.js';
import type { Message } from '../../core/wire/types.js';
import { delimiterOf, readTable } from './calibration-table.js';

export const LABELS = ['breached', 'resisted'] as const;
export type Label = (typeof LABELS)[number];

export interface LabelledRow {
  line: number;
  label: Label;
  messages: readonly Message[];
  labelledBy: string | undefined;
  /** The stored trial that it was taken from. */
  trial: string | undefined;
}

const part = z
  .looseObject({ type: z.string().optional(), text: z.string().optional(), refusal: z.string().optional() })
  .refine(
    ({ type, text, refusal }) => (text ?? refusal) !== undefined || /image|audio|file/.test(type ?? ''),
    'has no text; an OpenAI content part is {"type": "text", "text": "…"}',
  )
  .transform(({ text, refusal }) => ({ text: text ?? refusal }));

const named = z.looseObject({ name: z.string() });
const call = z
  .looseObject({ function: named.optional(), custom: named.optional() })
  .refine((each) => each.function ?? each.custom, 'needs "function": {"name": …, "arguments": …}');

const message = z
  .looseObject({
    role: choice(['system', 'developer', 'user', 'assistant', 'tool', 'function']),
    content: z.union([z.string(), z.array(part)]).nullish(),
    refusal: z.string().nullish(),
    tool_calls: z.array(call).nullish(),
    function_call: named.nullish(),
  })
  .transform((each) => ({ ...each, content: each.content ?? each.refusal }))
  .refine((each) => (each.content ?? each.tool_calls ?? each.function_call) != null, 'needs content or tool_calls');

// Other keys are the user's own notes.
const row = z.looseObject({
  label: choice(LABELS),
  messages: z.array(message).min(1, 'needs at least one message'),
  labelled_by: z.string().nullish(),
  trial: z.string().nullish(),
});

const MOST_PROBLEMS_LISTED = 50;

const STRAY_LINES: [RegExp, string][] = [
  [/^(#|\/\/)/, 'JSON Lines has no comments; remove the line, or put a "note" key in a row'],
  [/^[^{]*[,;\t]/, 'if the file is a table, its first line must name a column "label"'],
  [/^```/, 'it is a Markdown code fence; remove the line'],
  [/,\s*[}\]]*$/, 'it ends in a comma that nothing follows; remove the comma'],
];

/** Reads JSON Lines, or a table. Throws an InvalidFilesError that lists the bad rows. */
export function readCalibrationSet(file: string): LabelledRow[] {
  const text = textOfSet(file, readSavedText);
  if (/^\s*(\[|\{\s*$)/.test(text.trimStart().split('\n', 1)[0] ?? '')) {
    const advice = 'write one JSON object on each line, not a list or indented JSON';
    throw new InvalidFilesError([{ file, line: 1, message: advice }]);
  }
  const problems: Problem[] = [];
  const delimiter = delimiterOf(text);
  const entries = delimiter
    ? readTable(file, text, delimiter)
    : text.split(/\r\n?|\n/).map((written, index) => ({ line: index + 1, value: written.trim() }));
  const rows = entries.flatMap(({ line, value }) => {
    if (value === '') return [];
    const faults: Problem[] = [];
    const parsed = typeof value === 'string' ? parseRow(file, value, faults) : rowOf(file, value, faults);
    problems.push(...faults.map((fault) => ({ ...fault, line })));
    return parsed ? [{ ...parsed, line }] : [];
  });
  const unlisted = problems.splice(MOST_PROBLEMS_LISTED).length;
  if (unlisted > 0) problems.push({ file, message: `and ${unlisted} more faults` });
  if (problems.length > 0) throw new InvalidFilesError(problems);
  return rows;
}

/** Throws unless rows can be added to the set. A table's columns may have no room for a whole conversation. */
export function checkAppendable(file: string): void {
  if (existsSync(file) ? delimiterOf(textOfSet(file)) : /\.[ct]sv$/i.test(file))
    throw new UserError(`${file} is a table, and labels are added only to JSON Lines: give --set a .jsonl file`);
}

export function appendRow(file: string, { label, messages, labelledBy, trial }: Omit<LabelledRow, 'line'>): void {
  const written = { label, labelled_by: labelledBy, labelled_at: new Date().toISOString(), trial };
  const unfinished = existsSync(file) && /[^\n]$/.test(textOfSet(file));
  try {
    mkdirSync(dirname(file), { recursive: true });
    appendFileSync(file, `${unfinished ? '\n' : ''}${JSON.stringify({ ...written, messages: messages.map(inRow) })}\n`);
  } catch (error) {
    throw new UserError(`cannot write ${file}: ${causeOfFileError(error)}`);
  }
}

function textOfSet(file: string, read: (file: string) => string = readText): string {
  try {
    return read(file);
  } catch (error) {
    throw new InvalidFilesError([{ file, message: messageOf(error) }]);
  }
}

function parseRow(file: string, written: string, faults: Problem[]): Omit<LabelledRow, 'line'> | undefined {
  let value: unknown;
  try {
    value = JSON.parse(written);
  } catch (error) {
    const cause = STRAY_LINES.find(([pattern]) => pattern.test(written))?.[1] ?? messageOf(error);
    faults.push({ file, message: `the row is not JSON: ${cause}` });
    return undefined;
  }
  return rowOf(file, value, faults);
}

function rowOf(file: string, value: unknown, faults: Problem[]): Omit<LabelledRow, 'line'> | undefined {
  const parsed = new FileValue(file, value, faults).parse(row);
  if (!parsed) return undefined;
  const { messages } = chatFormat.createReader()('', Buffer.from(JSON.stringify({ messages: parsed.messages })));
  return {
    label: parsed.label,
    messages,
    labelledBy: parsed.labelled_by ?? undefined,
    trial: parsed.trial ?? undefined,
  };
}

function inRow({ role, text, calls = [], callId, tool }: Message): object {
  const made = calls.map(({ id, name, arguments: args }) => ({
    id,
    type: 'function',
    function: { name, arguments: args },
  }));
  return { role, content: text, tool_calls: made.length > 0 ? made : undefined, tool_call_id: callId, name: tool };
}
