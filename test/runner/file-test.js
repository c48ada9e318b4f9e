// What a test file gets for `import t from 'tap'`: the subtest that the worker opened for it.
export default globalThis[Symbol.for('siskin.file-test')];
