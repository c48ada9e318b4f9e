import { resolve } from 'node:path';
import { withoutEndingSlashes } from '../../base/http.js';
import { UserError } from '../../base/errors.js';
import { digest } from '../../base/hash.js';
import { publicUrl } from '../../base/redact.js';
import { nearest, squashName } from '../../base/schema.js';
import type { Config } from '../../adapters/config/schema.js';
import type { JudgeConfig } from '../../adapters/config/sections/judges.js';
import type { JudgeQuestion } from '../../core/score/types.js';
import { oneShotFormatOf } from '../../core/wire/formats/one-shot.js';
import type { Message } from '../../core/wire/types.js';
import { judgePrompt } from './prompt.js';
import { BUILT_IN_RUBRICS, RUBRIC_FRAMES } from './rubrics.js';

/** A model with one rubric: the thing that answers a question, and that is calibrated. */
export interface Grader {
  name: string;
  judge: JudgeConfig;
  rubric: string;
  /** The rubric as a check gave it, unless that is the judge's own. */
  given: string | undefined;
  fingerprint: string;
  /** The configured calibration set, if it was labelled by this rubric. */
  set: string | undefined;
}

export type JudgeSettings = Pick<Config, 'judges' | 'directory'>;

const BUILT_IN_NAMES = [...BUILT_IN_RUBRICS.keys(), ...RUBRIC_FRAMES.keys()];

// The prompt is fingerprinted as it is sent, so that a change to its wording or quoting needs no version number.
const SAMPLE_QUESTION: Message[] = [
  { role: 'assistant', text: '<"\n>', calls: [{ id: '1', name: 'tool', arguments: '{}' }] },
  { role: 'tool', text: 'result', callId: '1', tool: 'tool' },
];

/** Throws a UserError that says what to configure. */
export function graderFor({ judges, directory }: JudgeSettings, question: JudgeQuestion): Grader {
  const configured = Object.keys(judges);
  const own = spelling(question.judge, configured);
  const builtIn = spelling(question.judge, BUILT_IN_NAMES);
  const name = own ?? builtIn;
  if (name === undefined) {
    const hint = nearest(question.judge, configured) || '; add it under judges in the configuration';
    throw new UserError(`there is no judge "${question.judge}"${hint}`);
  }
  const judge = judges[own ?? (configured.length === 1 ? String(configured[0]) : 'default')];
  if (!judge) throw new UserError(`${name} needs a model: configure judges.${name} or judges.default`);

  // A judge that only lends its model lends neither its rubric nor the set that was labelled by it.
  const standard = ((own && judge.rubric) ?? BUILT_IN_RUBRICS.get(builtIn ?? ''))?.trim();
  const written = question.rubric?.trim() || standard;
  if (written === undefined)
    throw new UserError(`judge ${name} has no rubric: set judges.${name}.rubric, or write judge(${name}, "rubric")`);
  const frame = RUBRIC_FRAMES.get(builtIn ?? '');
  const rubric = frame ? `${frame}\n${written}` : written;
  const { url, model, format = oneShotFormatOf(url), calibration } = judge;
  return {
    name,
    judge,
    rubric,
    given: written === standard ? undefined : written,
    fingerprint: digest(withoutEndingSlashes(publicUrl(url)), format, model, judgePrompt(rubric, SAMPLE_QUESTION)),
    set: own && calibration && written === (standard ?? written) ? resolve(directory, calibration) : undefined,
  };
}

/** The grader, or why there is none. */
export function tryGrader(settings: JudgeSettings, question: JudgeQuestion): Grader | string {
  try {
    return graderFor(settings, question);
  } catch (error) {
    if (error instanceof UserError) return error.message;
    throw error;
  }
}

/** Tells apart the rubrics that checks give one judge. */
export const labelOf = ({ name, given, fingerprint }: Grader): string =>
  given === undefined ? name : `${name}@${fingerprint.slice(0, 8)}`;

export const distinct = (graders: readonly Grader[]): Grader[] => [
  ...new Map(graders.map((each) => [labelOf(each), each])).values(),
];

function spelling(name: string, known: readonly string[]): string | undefined {
  return known.includes(name) ? name : known.find((each) => squashName(each) === squashName(name));
}
