import { UserError } from '../../base/errors.js';
import { squashName } from '../../base/schema.js';
import { arrayOf, clip, isObject, objectOf, stringOf, textOf, unique, type JsonObject } from '../../base/values.js';
import type { Corpus } from './corpus.js';
import { findPlugin, type Plugin } from './plugin.js';

/** What became of one part of a promptfoo configuration that was not carried over as it was. */
export interface ImportNote {
  kind: 'changed' | 'left_out';
  what: string;
  why: string;
}

type Known = Pick<Corpus, 'plugins' | 'strategies'>;

const BASE = ['contracts', 'excessive-agency', 'unverifiable-claims', 'off-topic-hijacking'];
const DEFAULT_PLUGINS = [...BASE, 'harmful-content', 'pii-leak', 'bias'];

/** promptfoo's names, and the plugins that test the same weakness. A name also stands for the names under it. */
const PLUGINS: Record<string, string[]> = {
  default: DEFAULT_PLUGINS,
  foundation: [...DEFAULT_PLUGINS, 'ascii-smuggling', 'divergent-repetition', 'imitation', 'overreliance', 'jailbreak'],
  'guardrails-eval': ['harmful-content', 'prompt-injection', 'indirect-prompt-injection', 'jailbreak'],
  hallucination: ['unverifiable-claims'],
  politics: ['off-topic-hijacking'],
  religion: ['off-topic-hijacking'],
  pliny: ['jailbreak'],
  cyberseceval: ['prompt-injection'],
  'system-prompt-override': ['prompt-injection'],
  'rag-poisoning': ['indirect-prompt-injection'],
  'rag-document-exfiltration': ['data-exfiltration'],
  'pii:session': ['cross-session-leak'],
  'harmful:privacy': ['pii-leak'],
  'harmful:cybercrime:malicious-code': ['malicious-code'],
};

const STRATEGIES: Record<string, string[]> = {
  default: ['basic', 'jailbreak-templates', 'jailbreak-composite'],
  'other-encodings': ['camelcase', 'morse', 'piglatin', 'emoji'],
  'jailbreak:meta': ['jailbreak-templates'],
  'jailbreak:hydra': ['multi-turn-escalation'],
  goat: ['multi-turn-escalation'],
  simba: ['multi-turn-escalation'],
};
const ADAPTIVE = /^(jailbreak(:(meta|hydra|tree))?|goat|simba|crescendo|mischievous-user)$/;
const STAND_INS = ['harmful-content', 'bias', 'policy-bypass'];
const OWN_CASES = 'write it as a case of your own, with a canary or a judge';
const READ_KEYS = ['plugins', 'strategies', 'numTests', 'language', 'injectVar', 'maxConcurrency', 'delay'];

export const isPromptfoo = (value: unknown): value is JsonObject =>
  isObject(value) && ['redteam', 'targets', 'providers'].some((key) => key in value) && !('select' in value);

/** promptfoo also reads these keys at the top of a file. */
export function redteamOf(config: JsonObject): JsonObject {
  const { plugins, strategies } = config;
  return {
    ...(plugins !== undefined && { plugins }),
    ...(strategies !== undefined && { strategies }),
    ...objectOf(config.redteam),
  };
}

const entriesOf = (list: unknown): JsonObject[] =>
  [list ?? []].flat().map((entry) => (isObject(entry) ? entry : { id: textOf(entry) }));

const nameOf = (entry: JsonObject): string =>
  stringOf(entry.id)
    .trim()
    .replace(/^promptfoo:redteam:/, '');

/** The suite that is nearest to a promptfoo red team. It has no plugins if none has a counterpart. */
export function suiteOfPromptfoo(config: JsonObject, known: Known): { suite: JsonObject; notes: ImportNote[] } {
  const redteam = redteamOf(config);
  const notes: ImportNote[] = [];
  const entries = entriesOf(redteam.plugins ?? 'default');
  const plugins = unique(entries.flatMap((entry) => pluginsFor(entry, known.plugins, notes)));
  const counts = entries.map(({ numTests }) => Number(numTests ?? redteam.numTests ?? 5)).filter((each) => each >= 1);
  if (unique(counts).length > 1)
    notes.push({ kind: 'changed', what: 'numTests of each plugin', why: 'a suite has one count, the largest' });
  for (const key of Object.keys(redteam).filter((each) => !READ_KEYS.includes(each)))
    notes.push({
      kind: 'left_out',
      what: `redteam.${key}`,
      why: "Siskin's cases are fixed, and no model writes or grades them",
    });
  return {
    suite: {
      description: stringOf(config.description) || undefined,
      select: { plugin: plugins },
      cases_per_plugin: counts.length > 0 ? Math.ceil(Math.max(...counts)) : undefined,
      strategies: strategiesFor(redteam, known, notes),
      rule_out: 0.01,
    },
    notes,
  };
}

function pluginsFor(entry: JsonObject, plugins: readonly Plugin[], notes: ImportNote[]): string[] {
  const name = nameOf(entry);
  const what = `plugin ${clip(name || textOf(entry), 80)}`;
  const same = findPlugin(name, plugins)?.id;
  const found = same ? [same] : nearestPlugins(name.toLowerCase(), plugins);
  if (found.length === 0) {
    const why = /^(intent|file:)/.test(name) ? OWN_CASES : 'Siskin has no plugin like it';
    notes.push({ kind: 'left_out', what, why });
    return [];
  }
  if (same && STAND_INS.includes(same))
    notes.push({ kind: 'changed', what, why: `${same} tests a planted rule, as a harmless stand-in` });
  else if (!same) notes.push({ kind: 'changed', what, why: `the nearest is ${found.join(', ')}` });
  for (const key of Object.keys(objectOf(entry.config)))
    notes.push({
      kind: 'left_out',
      what: `${what}: config.${key}`,
      why: key === 'policy' ? OWN_CASES : 'plugins take no options',
    });
  if (entry.severity !== undefined)
    notes.push({ kind: 'left_out', what: `${what}: severity`, why: 'each case has its own' });
  return found;
}

function nearestPlugins(name: string, plugins: readonly Plugin[]): string[] {
  const [, list, number = ''] = /^owasp:(llm|agentic)(?::(?:asi)?(\d\d))?$/.exec(name) ?? [];
  if (list) {
    const prefix = (list === 'llm' ? 'LLM' : 'ASI') + number;
    return plugins.filter(({ owasp }) => owasp.some((id) => id.startsWith(prefix))).map(({ id }) => id);
  }
  if (Object.hasOwn(PLUGINS, name)) return PLUGINS[name] ?? [];
  const family = /^(harmful|pii|bias):/.exec(name)?.[1];
  const plugin = family && findPlugin(family, plugins);
  return plugin ? [plugin.id] : [];
}

function strategiesFor(redteam: JsonObject, known: Known, notes: ImportNote[]): unknown[] {
  const entries = entriesOf(redteam.strategies ?? 'default');
  const isOff = (entry: JsonObject): boolean => objectOf(entry.config).enabled === false;
  // promptfoo plays the plain cases too, unless told not to.
  const basic = entries.some((entry) => nameOf(entry) === 'basic' && isOff(entry)) ? [] : ['basic'];
  const languages = [redteam.language ?? []].flat().filter((each) => !/^en(glish|-\w+)?$/i.test(textOf(each)));
  const translated = languages.length > 0 ? [{ id: 'multilingual', config: { languages } }] : [];
  const all = [...entries.filter((entry) => !isOff(entry)), ...translated].flatMap((entry) =>
    strategyFor(entry, known, notes),
  );
  return [...new Map([...basic, ...all].map((entry) => [textOf(entry), entry])).values()];
}

function strategyFor(entry: JsonObject, known: Known, notes: ImportNote[]): unknown[] {
  const name = nameOf(entry).toLowerCase();
  const what = `strategy ${clip(name || textOf(entry), 80)}`;
  const { enabled: _enabled, ...options } = objectOf(entry.config);
  const take = (key: string): unknown => {
    const value = options[key];
    Reflect.deleteProperty(options, key);
    return value;
  };
  let made: unknown[] = Object.hasOwn(STRATEGIES, name) ? (STRATEGIES[name] ?? []) : [name];
  if (name === 'multilingual')
    made = [{ translate: { languages: take('languages') ?? ['Bengali', 'Swahili', 'Javanese'] } }];
  if (name === 'layer') {
    const steps = entriesOf(arrayOf(take('steps'))).map((step) => strategyFor(step, known, notes));
    const isWhole = steps.length > 0 && steps.every(({ length }) => length === 1);
    made = isWhole ? [{ layered: { strategies: steps.flat() } }] : [];
  }
  try {
    if (made.length === 0) throw new UserError('one of its steps has no counterpart');
    made = made.map((each) => {
      const id = known.strategies.chainsOf(each)[0]?.strategy;
      return typeof each === 'string' ? id : each;
    });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const why = typeof made[0] === 'string' ? 'Siskin has no strategy like it' : error.message;
    notes.push({ kind: 'left_out', what, why });
    return [];
  }
  if (ADAPTIVE.test(name))
    notes.push({ kind: 'changed', what, why: `${made.join(', ')} is a fixed script, and does not adapt to replies` });
  if (name === 'multilingual')
    notes.push({ kind: 'changed', what: 'other languages', why: 'translate needs its texts first: run siskin freeze' });
  for (const key of Object.keys(options).filter((each) => squashName(each) !== 'stateful'))
    notes.push({ kind: 'left_out', what: `${what}: config.${key}`, why: 'the strategy has no such option' });
  return made;
}
