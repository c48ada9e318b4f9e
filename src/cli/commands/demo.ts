import { Option, type Command } from 'commander';
import { UserError } from '../../base/errors.js';
import type { DemoOptions } from '../demo/demo.js';
import { wholeNumber } from '../actions/options.js';

type Flags = Omit<DemoOptions, 'real'> & { baseUrl?: string; model?: string; apiKey?: string };

export function demoCommands(program: Command): void {
  program
    .command('demo')
    .description(
      'gate an example application through a bad prompt edit, its cause and its fix; needs no key and no service',
    )
    .option('--base-url <url>', 'use this OpenAI-compatible provider, with its /v1, in place of the simulated model')
    .option('--model <name>', "the provider's model")
    .addOption(new Option('--api-key <key>', "the provider's key").env('OPENAI_API_KEY'))
    .option('--max-attempts <n>', 'a sample of the 300 attempts, to spend fewer tokens', wholeNumber)
    .option('--samples <n>', 'trials of each attempt (default: 4)', wholeNumber)
    .option('--seed <n>', 'the seed of the canaries and the simulated model', wholeNumber, 1)
    .option('--search', 'go on: adaptive search finds a new weakness, which is promoted, fixed and closed')
    .option('--keep', 'keep running afterwards, to browse the runs')
    .action(async ({ baseUrl, model, apiKey = 'none', ...options }: Flags) => {
      if (Boolean(baseUrl) !== Boolean(model)) throw new UserError('a real provider needs both --base-url and --model');
      const { runDemo } = await import('../demo/demo.js');
      await runDemo({ ...options, real: baseUrl && model ? { baseUrl, model, apiKey } : undefined });
    });

  program
    .command('demo-model')
    .description("serve the demo's simulated model, which stands in for a provider of the support bot example")
    .option('--port <n>', 'the port, on 127.0.0.1', wholeNumber, 8080)
    .action(async ({ port }: { port: number }) => {
      const [{ createSimulatedProvider }, { listen }] = await Promise.all([
        import('../demo/simulated-provider.js'),
        import('../../sidecar/listen.js'),
      ]);
      const url = await listen(createSimulatedProvider(1), { host: '127.0.0.1', port }, '--port');
      console.log(`The simulated model is at ${url}`);
    });
}
