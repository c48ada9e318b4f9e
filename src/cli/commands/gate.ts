import type { Command } from 'commander';
import { AdminClient } from '../actions/admin-client.js';
import { gate, withGateOptions, type GateOptions } from '../actions/gate.js';
import { withAdminOptions, type AdminOptions } from '../actions/options.js';

export function gateCommands(program: Command): void {
  withGateOptions(withAdminOptions(program.command('gate')))
    .description('start a run and print its verdict; exits 0 for pass or warn, 1 for block, 2 for anything else')
    .action(async (options: GateOptions & AdminOptions) => {
      process.exitCode = (await gate(new AdminClient(options), options)).exitCode;
    });
}
