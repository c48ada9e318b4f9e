import js from '@eslint/js';
import globals from 'globals';
import ts from 'typescript-eslint';

// Imports point down this list, never up.
const LAYERS = [
  ['cli', 'sidecar', 'demo', 'onboarding'],
  ['admin', 'proxy', 'metrics', 'report'],
  ['run', 'trial', 'findings', 'adaptive', 'judge', 'replay', 'cluster'],
  ['upstream', 'app', 'sandbox', 'store', 'config'],
  ['wire', 'corpus', 'strategies', 'canary', 'score', 'gate'],
  ['base'],
];
const FIRST_PURE_LAYER = 4;

const layerRules = LAYERS.slice(1).map((folders, index) => {
  const pure = index + 1 >= FIRST_PURE_LAYER;
  const above = LAYERS.slice(0, index + 1).flat();
  const patterns = [{ regex: `^(\\.\\./)+(${above.join('|')})/`, message: 'Imports point down the layers.' }];
  if (pure)
    patterns.push({ regex: '^(node:(?!crypto$)|undici$)', message: 'The core is pure: no files, network or clock.' });
  return {
    files: folders.map((folder) => `src/${folder}/**`),
    rules: {
      'no-restricted-imports': ['error', { patterns }],
      'no-restricted-properties': pure
        ? ['error', { object: 'Date', property: 'now' }, { object: 'Math', property: 'random' }]
        : 'off',
    },
  };
});

export default ts.config(
  { ignores: ['dist', '.tap', '**/node_modules', '**/.venv'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }] },
  },
  { files: ['src/**'], rules: { '@typescript-eslint/explicit-module-boundary-types': 'error' } },
  { files: ['test/**', 'bench/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  { files: ['web/**'], languageOptions: { globals: globals.browser } },
  layerRules,
);
