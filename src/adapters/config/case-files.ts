import type { z } from 'zod';
import { caseSchema, type Case, type Origin } from '../../core/corpus/case.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { framesOpenTo, frameSchema, isFrameReference } from '../../core/corpus/frame.js';
import { pitfallsOf } from '../../core/corpus/pitfalls.js';
import { isPluginRecord, pluginSchema, withInheritance, type Plugin } from '../../core/corpus/plugin.js';
import { problemsOfCase } from '../../core/corpus/validate.js';
import { entriesIn, firstOfEachId, type DataFile } from './data-files.js';
import type { Problem } from './problems.js';

export type CaseFiles = Pick<Corpus, 'cases' | 'plugins' | 'frames' | 'warnings'> & {
  pluginOrigins: ReadonlyMap<string, Origin>;
};

const NONE: CaseFiles = { cases: [], plugins: [], frames: [], warnings: [], pluginOrigins: new Map() };

/** Gives `earlier` with what the files add. They may hide its frames, but not repeat its other ids. */
export function readCaseFiles(
  files: readonly DataFile[],
  { checks, canaryKinds }: Pick<Corpus, 'checks' | 'canaryKinds'>,
  problems: Problem[],
  earlier = NONE,
): CaseFiles {
  const before = problems.length;
  const isNewFrame = firstOfEachId(problems);
  const frames = [...earlier.frames];
  for (const { fileValue, origin } of entriesIn(
    files.filter(({ isFrame }) => isFrame),
    problems,
  )) {
    const frame = fileValue.parse(frameSchema);
    if (frame && isNewFrame(frame.id, origin)) frames.push({ ...frame, builtIn: origin.builtIn });
  }
  const allFramesRead = problems.length === before;

  const cases: Case[] = [...earlier.cases];
  const plugins: Plugin[] = [...earlier.plugins];
  const warnings = [...earlier.warnings];
  const pluginOrigins = new Map(earlier.pluginOrigins);
  const isNewCase = firstOfEachId(problems, new Map(cases.map(({ id, origin }) => [id, origin])));
  const isNewPlugin = firstOfEachId(problems, pluginOrigins);
  const caseFiles = files.filter(({ isFrame }) => !isFrame);
  for (const { fileValue, origin } of entriesIn(caseFiles, problems)) {
    const add = (record: z.output<typeof caseSchema>, at: (string | number)[]): void => {
      const found = { ...record, origin: { ...origin, line: fileValue.lineOf(at) } };
      // Siskin's own tests check the built-in cases. An installation can only have lost their frames.
      const isTrusted = origin.builtIn && !Object.values(found.slots).flat().some(isFrameReference);
      const open = allFramesRead ? framesOpenTo(origin, frames) : undefined;
      const faults = isTrusted ? [] : problemsOfCase(found, open, checks);
      for (const { path, message } of faults) fileValue.report([...at, ...path], message);
      const skips = origin.builtIn || faults.length > 0 || !allFramesRead;
      for (const { path, message } of skips ? [] : pitfallsOf(found, { frames, canaryKinds, checks })) {
        const line = fileValue.lineOf([...at, ...path]);
        warnings.push({ file: origin.file, line, message: `case ${found.id}: ${message}`, failsLint: true });
      }
      if (isNewCase(found.id, found.origin)) cases.push(found);
    };
    if (isPluginRecord(fileValue.value)) {
      fileValue.value = withInheritance(fileValue.value);
      const parsed = fileValue.parse(pluginSchema);
      if (!parsed || !isNewPlugin(parsed.plugin, origin)) continue;
      const { plugin: id, cases: members, defaults, ...rest } = parsed;
      plugins.push({ id, ...rest });
      members.forEach((record, index) => add(record, ['cases', index]));
    } else {
      const record = fileValue.parse(caseSchema);
      if (record) add(record, []);
    }
  }
  return { cases, plugins, frames, warnings, pluginOrigins };
}
