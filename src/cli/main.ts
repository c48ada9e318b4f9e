import { Command, CommanderError } from 'commander';
import { UserError } from '../base/errors.js';
import { VERSION } from '../adapters/config/package-root.js';
import { baselineCommands } from './commands/baseline.js';
import { corpusCommands } from './commands/corpus.js';
import { demoCommands } from './commands/demo.js';
import { experimentCommands } from './commands/experiments.js';
import { findingsCommands } from './commands/findings.js';
import { freezeCommands } from './commands/freeze.js';
import { gateCommands } from './commands/gate.js';
import { importCommands } from './commands/import.js';
import { judgeCommands } from './commands/judge.js';
import { onboardingCommands } from './commands/onboarding.js';
import { planCommands } from './commands/plan.js';
import { reportCommands } from './commands/report.js';
import { serveCommands } from './commands/serve.js';
import { printable } from './output/terminal.js';

// Each imports the sidecar only inside its action, so that a command that just calls the API starts quickly.
const COMMANDS = [
  serveCommands,
  gateCommands,
  experimentCommands,
  baselineCommands,
  onboardingCommands,
  importCommands,
  planCommands,
  reportCommands,
  findingsCommands,
  corpusCommands,
  freezeCommands,
  judgeCommands,
  demoCommands,
];

export function createProgram(): Command {
  const program = new Command('siskin')
    .description('Continuous red teaming for your own LLM application')
    .version(VERSION)
    .exitOverride()
    .enablePositionalOptions();
  for (const register of COMMANDS) register(program);
  return program;
}

/** Exit code 1 means `block`, so every fault exits 2: a pipeline must never take a crash for a verdict. */
export async function main(argv: readonly string[]): Promise<void> {
  const program = createProgram();
  process.on('uncaughtException', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') console.error(error);
    process.exit(2);
  });
  try {
    await program.parseAsync(argv);
  } catch (error) {
    if (error instanceof UserError) console.error(printable(error.message));
    else if (!(error instanceof CommanderError)) console.error(error);
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
  }
}
