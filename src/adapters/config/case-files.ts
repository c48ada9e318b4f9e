import type { z } from 'zod';
import { caseSchema, type Case } from '../../core/corpus/case.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { framesOpenTo, frameSchema, isFrameReference } from '../../core/corpus/frame.js';
import { pitfallsOf } from '../../core/corpus/pitfalls.js';
import { isPluginRecord, pluginSchema, withInheritance, type Plugin } from '../../core/corpus/plugin.js';
import { problemsOfCase } from '../../core/corpus/validate.js';
import { entriesIn, firstOfEachId, type DataFile } from './data-files.js';
import type { Problem } from './problems.js';

export function readCaseFiles(
  files: readonly DataFile[],
  { checks, canaryKinds }: Pick<Corpus, 'checks' | 'canaryKinds'>,
  problems: Problem[],
): Pick<Corpus, 'cases' | 'plugins' | 'frames' | 'warnings'> {
  const before = problems.length;
  const frames = [true, false].flatMap((builtIn) => {
    const isFirst = firstOfEachId(problems);
    const own = files.filter((file) => file.isFrame && file.builtIn === builtIn);
    return entriesIn(own, problems).flatMap(({ fileValue, origin }) => {
      const frame = fileValue.parse(frameSchema);
      return frame && isFirst(frame.id, origin) ? [{ ...frame, builtIn }] : [];
    });
  });
  const allFramesRead = problems.length === before;

  const [isNewCase, isNewPlugin] = [firstOfEachId(problems), firstOfEachId(problems)];
  const cases: Case[] = [];
  const plugins: Plugin[] = [];
  const warnings: Corpus['warnings'] = [];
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
  return { cases, plugins, frames, warnings };
}
