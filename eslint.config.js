import { builtinModules } from 'node:module';
import js from '@eslint/js';
import regexp from 'eslint-plugin-regexp';
import globals from 'globals';
import ts from 'typescript-eslint';

// Imports point down this list, never up.
const LAYERS = ['cli', 'sidecar', 'edges', 'features', 'engine', 'adapters', 'core', 'base'];
const FIRST_PURE_LAYER = LAYERS.indexOf('core');

const UPWARD = 'Imports point down the layers.';
const IMPURE = 'The core is pure: no files, network or clock.';
const IMPURE_PACKAGES = [
  ...builtinModules.filter((name) => name !== 'crypto' && name !== 'zlib'),
  'undici',
  'ioredis',
  'bullmq',
  'libsql',
];

const layerRules = LAYERS.slice(1).map((folder, index) => {
  const pure = index + 1 >= FIRST_PURE_LAYER;
  const above = LAYERS.slice(0, index + 1);
  // The entry points, at the top of src, stand above every layer.
  const upward = new RegExp(`^(\\./)?(\\.\\./)+(src/)?((${above.join('|')})/|(index|cli|propagate)\\.js$)`);
  const impure = new RegExp(`^(node:(?!(crypto|zlib)$)|(${IMPURE_PACKAGES.join('|')})$)`);
  const banned = [{ regex: upward, message: UPWARD }, ...(pure ? [{ regex: impure, message: IMPURE }] : [])];
  const clock = { selector: 'NewExpression[callee.name="Date"][arguments.length=0]', message: IMPURE };
  return {
    files: [`src/${folder}/**`],
    rules: {
      // Unlike no-restricted-imports, this also sees import(), in code and in types.
      'no-restricted-syntax': [
        'error',
        ...banned.map(({ regex, message }) => ({ selector: `Literal.source[value=${regex}]`, message })),
        ...(pure ? [clock] : []),
      ],
      ...(pure && {
        'no-restricted-globals': ['error', 'fetch', 'performance'],
        'no-restricted-properties': [
          'error',
          { object: 'Date', property: 'now' },
          { object: 'Math', property: 'random' },
        ],
      }),
    },
  };
});

export default ts.config(
  { ignores: ['dist', '.build', '**/node_modules', '**/.venv'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }] },
  },
  { files: ['src/**', 'web/**'], rules: { '@typescript-eslint/explicit-module-boundary-types': 'error' } },
  {
    // Other people's text meets these patterns, on the thread that carries the application's traffic.
    files: ['src/**', 'web/**'],
    plugins: { regexp },
    rules: {
      'regexp/no-super-linear-backtracking': ['error', { report: 'potential' }],
      'regexp/no-super-linear-move': ['error', { report: 'potential', ignorePartial: false }],
    },
  },
  { files: ['test/**', 'bench/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  { files: ['web/**'], languageOptions: { globals: globals.browser } },
  layerRules,
);
