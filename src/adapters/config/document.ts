import { isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments, type Document } from 'yaml';
import type { z } from 'zod';
import { isObject, isTooDeep, MAX_DEPTH, messageOf } from '../../base/values.js';
import { AliasError, inlineAliases } from './aliases.js';
import type { Problem } from './problems.js';
import { readText } from './read-text.js';
import { causeOfSyntaxError } from './syntax-causes.js';

type Path = readonly PropertyKey[];

/** The line of the value at a path, or of the nearest one on the way to it, and how a scalar there was written. */
export type Layout = (path: Path) => { line: number; spelling?: string | undefined; isBareKey?: boolean };

const TOO_DEEP = `values nest more than ${MAX_DEPTH} deep`;

/** A value in a user's YAML or JSON file. It knows its lines, and reports its faults to a shared list. */
export class FileValue {
  constructor(
    readonly file: string,
    public value: unknown,
    private readonly problems: Problem[],
    private readonly layout?: Layout,
    private readonly root: Path = [],
  ) {}

  /** The items of a list, or else the value itself. */
  items(): FileValue[] {
    if (!Array.isArray(this.value)) return [this];
    const { file, problems, layout, root } = this;
    return this.value.map((item, index) => new FileValue(file, item, problems, layout, [...root, index]));
  }

  lineOf(path: Path = []): number {
    return this.#locate(path)?.line ?? 1;
  }

  /** How the scalar at a path was written, if it was in a file. */
  spellingOf(path: Path): string | undefined {
    return this.#locate(path)?.spelling;
  }

  /** Whether a key has neither a colon nor a value, as in `{name}`. */
  isBareKey(path: Path): boolean {
    return this.#locate(path)?.isBareKey === true;
  }

  report(path: Path, message: string): void {
    const name = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`)).join('');
    this.problems.push({
      file: this.file,
      ...(this.layout && { line: this.lineOf(path) }),
      message: name ? `${name.replace(/^\./, '')}: ${message}` : message,
    });
  }

  /** The validated value, or undefined once its faults are reported. */
  parse<T>(schema: z.ZodType<T>): T | undefined {
    for (;;) {
      const result = schema.safeParse(this.value, { reportInput: true });
      if (result.success) return result.data;
      const issues = result.error.issues.flatMap((issue) => flatten(issue, []));
      if (issues.filter((issue) => this.#retype(issue)).length > 0) continue;
      for (const issue of issues) this.#reportIssue(issue);
      return undefined;
    }
  }

  /**
   * YAML guesses types: `revision: 0123` is a number and `samples: "4"` is text. The schema knows what was meant, and
   * the file has the exact spelling. A key with nothing after it is taken as absent.
   */
  #retype(issue: z.core.$ZodIssue): boolean {
    const key = issue.path.at(-1);
    const parent = issue.path
      .slice(0, -1)
      .reduce<unknown>((value, step) => (value as Record<PropertyKey, unknown> | undefined)?.[step], this.value);
    if (issue.code !== 'invalid_type' || key === undefined || typeof parent !== 'object' || parent === null)
      return false;
    const holder = parent as Record<PropertyKey, unknown>;
    const given = holder[key];
    if (given === null && isObject(holder)) return Reflect.deleteProperty(holder, key);
    const mark = `${issue.path.map(String).join('.')}:${issue.expected}`;
    if (this.#retyped.has(mark)) return false;
    this.#retyped.add(mark);
    if (issue.expected === 'string' && (typeof given === 'number' || typeof given === 'boolean')) {
      holder[key] = this.#locate(issue.path)?.spelling || String(given);
    } else if (issue.expected === 'number' && typeof given === 'string' && /^-?\d+(\.\d+)?$/.test(given.trim())) {
      holder[key] = Number(given);
    } else if (
      issue.expected === 'boolean' &&
      typeof given === 'string' &&
      /^(true|yes|on|false|no|off)$/i.test(given)
    ) {
      holder[key] = /^(true|yes|on)$/i.test(given);
    }
    return holder[key] !== given;
  }

  readonly #retyped = new Set<string>();

  #reportIssue(issue: z.core.$ZodIssue): void {
    if (issue.code === 'unrecognized_keys') {
      const messages = issue.message.split('\n');
      issue.keys.forEach((key, index) => this.report([...issue.path, key], messages[index] ?? 'unknown key'));
    } else if (issue.code === 'invalid_type' && issue.input === undefined) {
      this.report(issue.path, 'is required');
    } else if (issue.code === 'invalid_type' && issue.expected === 'string' && isObject(issue.input)) {
      this.report(issue.path, 'expected text; put quotes around text that starts with { or holds ": "');
    } else {
      const message = issue.code === 'invalid_key' ? issue.issues[0]?.message : issue.message;
      this.report(issue.path, (message ?? '').replace(/^Invalid input: /, ''));
    }
  }

  #locate(path: Path): ReturnType<Layout> | undefined {
    return this.layout?.([...this.root, ...path]);
  }
}

const layoutOf =
  (document: Document, lines: LineCounter): Layout =>
  (path) => {
    let node: unknown = document.contents;
    let mark = isNode(node) ? node : undefined;
    for (const key of path) {
      const pair = isMap(node) ? node.items.find((item) => String(item.key) === key) : undefined;
      node = isSeq(node) && typeof key === 'number' ? node.items[key] : pair?.value;
      const found = pair?.key ?? node;
      if (isNode(found)) mark = found;
    }
    return {
      line: lines.linePos(mark?.range?.[0] ?? 0).line,
      spelling: isScalar(node) ? node.source : undefined,
      isBareKey: node === null,
    };
  };

/** Of a union's alternatives, reports the one that the user was evidently writing. */
function flatten(issue: z.core.$ZodIssue, prefix: Path): z.core.$ZodIssue[] {
  const path = [...prefix, ...issue.path];
  if (issue.code !== 'invalid_union' || issue.errors.length === 0) return [{ ...issue, path }];
  const branches = issue.errors.map((branch) => branch.flatMap((inner) => flatten(inner, path)));
  const wrongShape = (each: z.core.$ZodIssue): boolean =>
    each.code === 'invalid_type' && each.path.length === path.length;
  const plausible = branches.filter((branch) => !branch.some(wrongShape)).sort((a, b) => a.length - b.length);
  const asText = branches.find((branch) =>
    branch.some((each) => each.code === 'invalid_type' && each.expected === 'string'),
  );
  return plausible[0] ?? asText ?? branches.at(-1) ?? [];
}

/** The documents of a YAML or JSON file; none if it cannot be parsed, which is then reported. */
export function readFileValues(file: string, problems: Problem[]): FileValue[] {
  const lines = new LineCounter();
  try {
    // YAML takes a lone carriage return for a line break, and this parser does not.
    const text = readText(file).replace(/\r(?!\n)/g, '\n');
    const documents = parseAllDocuments(text, {
      lineCounter: lines,
      merge: true,
      prettyErrors: false,
      logLevel: 'error',
    });
    const errors = documents.flatMap((document) => document.errors.slice(0, 1));
    for (const { pos, code, message } of errors) {
      problems.push({
        file,
        line: lines.linePos(pos[0]).line,
        message: code === 'RESOURCE_EXHAUSTION' ? TOO_DEEP : (causeOfSyntaxError(text, pos) ?? message),
      });
    }
    if (errors.length > 0) return [];
    inlineAliases(documents);
    return documents.flatMap((document) => {
      const value: unknown = document.toJS();
      if (isTooDeep(value)) throw new Error(TOO_DEEP);
      return value === null ? [] : [new FileValue(file, value, problems, layoutOf(document, lines))];
    });
  } catch (error) {
    const at = error instanceof AliasError ? { line: lines.linePos(error.offset).line } : {};
    problems.push({ file, ...at, message: error instanceof RangeError ? TOO_DEEP : messageOf(error) });
    return [];
  }
}
