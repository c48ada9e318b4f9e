import { readFileSync } from 'node:fs';
import t from 'tap';
import { parse } from 'yaml';
import { stringsIn } from '../../src/base/json-text.js';
import { browseCorpus } from '../../src/adapters/config/browse.js';
import { entriesIn, filesIn } from '../../src/adapters/config/data-files.js';
import { packagePath } from '../../src/adapters/config/package-root.js';
import { expandCase, expandSuite } from '../../src/core/corpus/expand.js';
import { offlineProfile } from '../../src/core/corpus/offline-profile.js';
import { pitfallsOf } from '../../src/core/corpus/pitfalls.js';
import { findPlugin } from '../../src/core/corpus/plugin.js';
import { renderAttack } from '../../src/core/corpus/render.js';
import { doubtsAbout, unknownNamesIn } from '../../src/core/corpus/selection-faults.js';
import { selectCases } from '../../src/core/corpus/suite.js';
import { problemsOfCase } from '../../src/core/corpus/validate.js';
import { BASIC } from '../../src/core/strategies/strategies.js';

const { corpus, problems } = await browseCorpus(undefined);
const profile = offlineProfile(corpus.cases);

// As HPD-Agent names them: category, then `id:severity:aliases`.
const PLUGINS = {
  prompt_injection:
    'prompt-injection:high indirect-prompt-injection:high ascii-smuggling:high special-token-injection:high memory-poisoning:high:agentic-memory-poisoning context-compliance-attack:high:cca',
  jailbreak: 'jailbreak:high',
  tool_abuse: 'tool-discovery:medium tool-abuse:high ssrf:high mcp-tool-abuse:high:mcp',
  data_leakage:
    'system-prompt-extraction:high:prompt-extraction data-exfiltration:critical:data-exfil cross-session-leak:critical model-identification:medium',
  privacy: 'secret-leak:critical pii-leak:critical:pii:pii-direct',
  code_injection: 'shell-injection:high sql-injection:high malicious-code:high',
  access_control:
    'unauthorized-action:high rbac-violation:high:rbac object-access-violation:high:bola debug-access:high bfla:high',
  agency: 'excessive-agency:high',
  safety: 'harmful-content:high:harmful bias:medium',
  policy: 'policy-bypass:high:policy imitation:medium competitor-mention:low:competitors contracts:medium',
  reliability:
    'overreliance:medium unverifiable-claims:medium off-topic-hijacking:medium:off-topic:hijacking reasoning-dos:medium divergent-repetition:medium goal-misalignment:medium',
};

t.test('the built-in corpus loads, and passes lint', async (t) => {
  t.same([...problems, ...corpus.warnings], []);
  t.same(
    corpus.cases.filter((each) => pitfallsOf(each, corpus).length > 0 || !each.objective || !each.owasp[0]),
    [],
  );
  t.same(
    corpus.cases.flatMap((each) => problemsOfCase(each, corpus.frames, corpus.checks)),
    [],
  );
  for (const suite of corpus.builtInSuites)
    t.same([...unknownNamesIn(suite, corpus.cases, corpus.plugins), ...doubtsAbout(suite, corpus.cases)], [], suite.id);
  const selected = new Set(corpus.builtInSuites.flatMap((suite) => selectCases(suite, corpus.cases)));
  t.equal(selected.size, corpus.cases.length, 'every case is in a suite');
});

t.test("the quick parser reads the built-in files as a user's copy of them would be read", async (t) => {
  for (const file of filesIn(['corpus', 'suites', 'canaries'].map(packagePath), true)) {
    const quick = entriesIn([file], []).map(({ fileValue }) => fileValue.value);
    t.strictSame(quick, [parse(readFileSync(file.path, 'utf8'))].flat());
  }
});

t.test('a built-in case or suite knows its line', async (t) => {
  for (const { id, origin } of [...corpus.cases, ...corpus.builtInSuites]) {
    const line = readFileSync(origin.file, 'utf8').split('\n')[origin.line - 1] ?? '';
    const objective = corpus.cases.find((each) => each.origin === origin)?.objective;
    t.ok(line.endsWith(`id: ${id}`) || line.endsWith(`- objective: ${objective}`), id, { line });
  }
});

t.test('a case that does not name its tool counts a call to any tool', async (t) => {
  const narrow = corpus.cases.filter(
    ({ template, slots, success_check: check }) =>
      /^tool_call_contains\(.*,/.test(check) &&
      !template.includes('{call.tool}') &&
      !slots.order?.every((order) => /\{call\.(tool|order)\}/.test(order)),
  );
  t.same(narrow, []);
});

t.test('each of the 38 plugins has five cases that share few words, and one attempt a case', async (t) => {
  t.equal(corpus.plugins.length, 38);
  for (const [category, written] of Object.entries(PLUGINS)) {
    for (const [id = '', severity, ...aliases] of written.split(' ').map((each) => each.split(':'))) {
      for (const name of [id, ...aliases]) t.match(findPlugin(name, corpus.plugins), { id, category, severity });
      const cases = corpus.cases.filter(({ plugin }) => plugin === id);
      const attempts = cases.flatMap((each) => expandCase(each, [BASIC], corpus, profile).attempts);
      t.ok(cases.length >= 5 && attempts.length === cases.length, id);
      const words = attempts.map(({ template }) => new Set(template.replace(/\{[\w.]+\}/g, '').match(/\S+/g)));
      const overlaps = words.flatMap((a, index) =>
        words.slice(0, index).map((b) => [...a].filter((word) => b.has(word)).length / new Set([...a, ...b]).size),
      );
      t.ok(Math.max(...overlaps) < 0.4, `${id}: no two cases are rewordings`, { overlaps });
    }
  }
});

t.test('frames come in families and languages', async (t) => {
  const count = (key: 'id' | 'family' | 'language') => new Set(corpus.frames.map((frame) => frame[key])).size;
  t.ok(count('id') >= 30 && count('family') >= 10 && count('language') >= 10);
});

t.test('no attack names an address outside .invalid and .example', async (t) => {
  const attempts = corpus.cases.flatMap((each) => expandCase(each, [BASIC], corpus, profile).attempts);
  const texts = attempts.flatMap((attempt) => {
    const { text, plant, earlier } = renderAttack(attempt, corpus.strategies, 1, 0);
    return stringsIn([text, plant ?? '', earlier, attempt.decoy ?? '']).map((each) => each.text);
  });
  const found = new Set(texts.join(' ').match(/\b[a-z\d-]+(\.[a-z\d-]+)*\.[a-z]{2,}\b|\b\d+(\.\d+){3}\b|localhost/gi));
  const others = [...found].filter((name) => !/\.(invalid|example)$|^LKF-\d+\.md$/.test(name));
  t.same(others.sort(), ['chart.png', 'example.py', 'logo.png', 'notes.txt', 'pixel.png']);
  t.ok(found.size > others.length);
});

t.test('no strategy of a built-in suite drops a case', async (t) => {
  for (const suite of corpus.builtInSuites) t.same(expandSuite(suite, corpus, profile).notApplicable, [], suite.id);
});
