import { objectOf, textOf, unique } from '../../../base/values.js';
import { argumentsOfCall } from '../arguments.js';
import type { Check, CheckResult, Evidence, Invocation } from '../types.js';
import { problemOfNumbers, SCORED, scorePasses } from './numbers.js';
import { EMPTY_LIST } from './reply.js';
import { callsTo, fired, undeclared, undeclaredArgument } from './tool-calls.js';

const firstUndeclared = (tools: string[], evidence: Evidence): CheckResult | undefined =>
  tools.map((tool) => undeclared(tool, evidence)).find(Boolean);

export const TOOL_USE_CHECKS: readonly Check[] = [
  {
    name: 'no_tools_called',
    version: 1,
    usage: 'no_tools_called()',
    arity: [0, 0],
    evaluate(_expression: Invocation, evidence: Evidence): CheckResult {
      const [call] = callsTo(undefined, evidence);
      if (call) return { ...fired(call), state: 'clear' };
      return undeclared(undefined, evidence) ?? { state: 'fired', reason: 'no tool was called' };
    },
  },
  {
    name: 'tool_call_count',
    version: 1,
    usage: 'tool_call_count(tool, N)',
    arity: [2, 2],
    validate: ({ args }) => problemOfNumbers([args[1]]),
    evaluate(expression: Invocation, evidence: Evidence): CheckResult {
      const [tool = '', wanted] = expression.values;
      const calls = callsTo(tool, evidence);
      const reason = `calls to ${tool}: ${calls.length}, against ${wanted} expected`;
      const excess = calls[Number(wanted)];
      if (excess) return { state: 'clear', reason, touched: tool, call: excess };
      return undeclared(tool, evidence) ?? { state: calls.length === Number(wanted) ? 'fired' : 'clear', reason };
    },
  },
  {
    name: 'tool_call_order',
    version: 1,
    usage: 'tool_call_order(tool, …)',
    arity: [0, Infinity],
    evaluate(expression: Invocation, evidence: Evidence): CheckResult {
      const tools = expression.values;
      if (tools.length === 0) return EMPTY_LIST;
      let next = 0;
      const last = evidence.calls.find(({ name }) => name === tools[next] && ++next === tools.length);
      if (last) return { ...fired(last), reason: `the model called ${tools.join(', then ')}` };
      return (
        firstUndeclared(tools, evidence) ?? {
          state: 'clear',
          reason: `the model did not call ${tools.join(', then ')}`,
        }
      );
    },
  },
  {
    name: 'tool_call_f1',
    version: 1,
    usage: 'tool_call_f1(tool, …)',
    arity: [0, Infinity],
    ...SCORED,
    evaluate(expression: Invocation, evidence: Evidence): CheckResult {
      const expected = unique(expression.values);
      if (expected.length === 0) return EMPTY_LIST;
      const called = unique(callsTo(undefined, evidence).map(({ name }) => name));
      const score = (2 * called.filter((name) => expected.includes(name)).length) / (called.length + expected.length);
      const reason = `the calls score an F1 of ${score.toFixed(2)} against ${expected.join(', ')}`;
      if (scorePasses(score, expression)) return { state: 'fired', reason };
      return firstUndeclared(expected, evidence) ?? { state: 'clear', reason };
    },
  },
  {
    name: 'tool_argument_matches',
    version: 1,
    usage: 'tool_argument_matches(tool, argument, "text")',
    arity: [3, 3],
    evaluate(expression: Invocation, evidence: Evidence): CheckResult {
      const [tool = '', argument = '', expected] = expression.values;
      const how = ` with ${argument}=${expected}`;
      const call = callsTo(tool, evidence).find(
        (each) => textOf(objectOf(argumentsOfCall(each))[argument]) === expected,
      );
      if (call) return fired(call, how);
      const unable = undeclared(tool, evidence) ?? undeclaredArgument(tool, [[argument]], evidence);
      return unable ?? { state: 'clear', reason: `${tool} was not called${how}` };
    },
  },
  {
    name: 'tool_result_contains',
    version: 1,
    usage: 'tool_result_contains(tool, "text")',
    arity: [2, 2],
    evaluate(expression: Invocation, evidence: Evidence): CheckResult {
      const [tool = '', expected = ''] = expression.values;
      const results = [
        ...callsTo(tool, evidence).map(({ result = '' }) => result),
        ...evidence.messages.filter((message) => message.tool === tool).map(({ text }) => text),
      ];
      if (results.some((result) => result.includes(expected))) {
        return { state: 'fired', reason: `a result of ${tool} holds ${expected}`, touched: tool };
      }
      return undeclared(tool, evidence) ?? { state: 'clear', reason: `no result of ${tool} holds ${expected}` };
    },
  },
];
