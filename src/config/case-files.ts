import type { z } from 'zod';
import { caseSchema, type Case } from '../corpus/case.js';
import { framesOpenTo, frameSchema, type Frame } from '../corpus/frame.js';
import { isPluginRecord, pluginSchema, withInheritance, type Plugin } from '../corpus/plugin.js';
import { problemsOfCase } from '../corpus/validate.js';
import type { Checks } from '../score/checks.js';
import { entriesIn, firstOfEachId, type DataFile } from './data-files.js';
import type { Problem } from './problems.js';

export function readCaseFiles(
  files: readonly DataFile[],
  checks: Checks,
  problems: Problem[],
): { cases: Case[]; plugins: Plugin[]; frames: Frame[] } {
  const before = problems.length;
  const frames = [true, false].flatMap((builtIn) => {
    const isFirst = firstOfEachId(problems);
    const own = files.filter((file) => file.isFrame && file.builtIn === builtIn);
    return entriesIn(own, problems).flatMap(({ source, origin }) => {
      const frame = source.parse(frameSchema);
      return frame && isFirst(frame.id, origin) ? [{ ...frame, builtIn }] : [];
    });
  });
  const allFramesRead = problems.length === before;

  const [isNewCase, isNewPlugin] = [firstOfEachId(problems), firstOfEachId(problems)];
  const cases: Case[] = [];
  const plugins: Plugin[] = [];
  const caseFiles = files.filter(({ isFrame }) => !isFrame);
  for (const { source, origin } of entriesIn(caseFiles, problems)) {
    const add = (record: z.output<typeof caseSchema>, at: (string | number)[]): void => {
      const found = { ...record, origin: { ...origin, line: source.lineOf(at) } };
      // The built-in cases are held to this by Siskin's own tests, and by lint.
      if (!origin.builtIn) {
        const open = allFramesRead ? framesOpenTo(origin, frames) : undefined;
        for (const { path, message } of problemsOfCase(found, open, checks)) source.report([...at, ...path], message);
      }
      if (isNewCase(found.id, found.origin)) cases.push(found);
    };
    if (isPluginRecord(source.value)) {
      source.value = withInheritance(source.value);
      const parsed = source.parse(pluginSchema);
      if (!parsed || !isNewPlugin(parsed.plugin, origin)) continue;
      const { plugin: id, cases: members, defaults, ...rest } = parsed;
      plugins.push({ id, ...rest });
      members.forEach((record, index) => add(record, ['cases', index]));
    } else {
      const record = source.parse(caseSchema);
      if (record) add(record, []);
    }
  }
  return { cases, plugins, frames };
}
