import { InvalidArgumentError, Option, type Command } from 'commander';
import type { DoctorOptions } from '../onboarding/doctor.js';
import type { InitOptions } from '../onboarding/init.js';
import type { RunCommandOptions } from '../onboarding/run.js';
import { withGateOptions } from '../actions/gate.js';
import { configOption, wholeNumber } from '../actions/options.js';

const A_DAY_IN_SECONDS = 86_400;

export function onboardingCommands(program: Command): void {
  withStartOptions(program.command('init [command...]'))
    .description('watch a conversation or two, and write a siskin.yaml from them')
    .requiredOption('--upstream <url>', "the provider's address, such as https://api.openai.com")
    .option('--app <url>', "the application's chat endpoint")
    .option('--watch-port <port>', 'where to talk to that endpoint through Siskin (default: a free port)', port)
    .addOption(
      new Option('--curl <command>', 'send this curl command, or those in this file, and do not wait; repeatable')
        .argParser(repeated)
        .conflicts('har'),
    )
    .option('--har <file>', "take the conversations from a browser's HAR file, and send them again")
    .option('--task <text>', 'run the command, a command-line agent, with this as its {input}; repeatable', repeated)
    .option('--cwd <folder>', "that agent's working folder, of which each conversation gets a copy")
    .option('--env <NAME=value>', 'a variable for that agent; repeatable', repeated)
    .option('--no-doctor', 'do not check the file afterwards')
    .option('--preset <name>', 'the kind of that endpoint: vercel, langgraph or openai')
    .option('--listen <address>', "the proxy's address (default: 127.0.0.1:8787)")
    .option('-o, --output <file>', 'the file to write', 'siskin.yaml')
    .option('--force', 'replace the file if it exists')
    .option('--conversations <n>', 'stop by itself after this many', count, 2)
    .option('--quiet-seconds <n>', 'the silence that ends the last of them', count, 20)
    .action(async (command: string[], options: InitOptions) => {
      await (await import('../onboarding/init.js')).init(command, options);
    });

  withStartOptions(program.command('doctor [command...]'))
    .description('run each task once with no attack, and show what Siskin sees; exits 2 if a task has a fault')
    .addOption(configOption())
    .addOption(new Option('--url <url>', 'ask the sidecar at this admin address').env('SISKIN_URL'))
    .addOption(new Option('--token <token>', 'its admin token').env('SISKIN_TOKEN'))
    .option('--json', 'print the diagnosis as JSON')
    .action(async (command: string[], options: DoctorOptions) => {
      process.exitCode = (await (await import('../onboarding/doctor.js')).doctor(command, options)) ? 0 : 2;
    });

  withGateOptions(withStartOptions(program.command('run [command...]')))
    .description('start the sidecar and the application, gate, and stop both; exits as gate does')
    .addOption(configOption())
    .option('--set-baseline', 'make the run the baseline, if it exits 0')
    .action(async (command: string[], options: RunCommandOptions) => {
      process.exitCode = await (await import('../onboarding/run.js')).runWithApplication(command, options);
    });
}

/** For a command that can start the application. Whatever follows the application's program is its own. */
export function withStartOptions(command: Command): Command {
  return command
    .passThroughOptions()
    .usage('[options] [-- <command...>]')
    .option('--ready <url>', 'wait for a 2xx from this URL, not just for the port of app.url', url)
    .option('--start-timeout <seconds>', 'how long the application may take to start', count, 60);
}

function repeated(given: string, earlier: string[] = []): string[] {
  return [...earlier, given];
}

export function count(text: string): number {
  const value = wholeNumber(text);
  if (value < 1 || value > A_DAY_IN_SECONDS)
    throw new InvalidArgumentError(`It must be from 1 to ${A_DAY_IN_SECONDS}.`);
  return value;
}

function port(text: string): number {
  const value = wholeNumber(text);
  if (value > 65_535) throw new InvalidArgumentError('It must be from 0 to 65535.');
  return value;
}

function url(text: string): string {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text))
    throw new InvalidArgumentError('It must start with http:// or https://.');
  return text;
}
