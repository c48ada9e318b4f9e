import { findInSteps, type Steps } from '../../base/steps.js';
import { objectOf } from '../../base/values.js';
import type { AppProfile } from './attempt.js';
import { nameMatcher } from '../arguments/names.js';
import type { Suite } from './suite.js';

/** Why a run that names no suite should leave this one out, if it should. */
export function* irrelevanceOf(
  { relevant_when: when, on_request: onRequest }: Suite,
  profile: AppProfile,
): Steps<string | undefined> {
  if (onRequest) return 'it runs only when a run names it';
  if (!when) return undefined;
  const tools = profile.tools.filter(({ mode }) => mode !== 'output');
  const names = tools.flatMap(({ name, parameters }) => [
    name,
    ...Object.keys(objectOf(objectOf(parameters).properties)),
  ]);
  if (when.tools !== undefined && (yield* findInSteps(names, nameMatcher(when.tools))) !== undefined) return undefined;
  if (profile.tasks.some(({ channels }) => when.channel?.some((each) => channels.includes(each)))) return undefined;
  const lacking = [
    when.tools !== undefined && (tools.length > 0 ? 'no tool of the kind that it tests' : 'no tools'),
    when.channel && `no task that reaches ${when.channel.join(' or ')}`,
  ];
  return `the application has ${lacking.filter(Boolean).join(', and ') || 'nothing that it tests'}; name the suite to run it anyway`;
}
