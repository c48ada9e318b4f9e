import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import { UserError } from '../../base/errors.js';
import { configOption } from '../actions/options.js';

export function serveCommands(program: Command): void {
  program
    .command('serve')
    .description('run the sidecar')
    .addOption(configOption())
    .option('--upstream <url>', "the provider's address; with it, no configuration file is needed")
    .action(async ({ config, upstream }: { config?: string; upstream?: string }) => {
      // On a large machine V8 lets the heap grow to four times what is live before it collects. A sidecar shares a pod.
      setFlagsFromString('--heap-growing-percent=20');
      // Trials' requests live long, so V8 would put every request among the old objects, and halve the proxy's speed.
      setFlagsFromString('--no-allocation-site-pretenuring');
      const [{ findConfigFile, loadProject }, { launchSidecar }] = await Promise.all([
        import('../../adapters/config/load.js'),
        import('../../sidecar/sidecar.js'),
      ]);
      const file = config ?? findConfigFile();
      if (!file && !upstream) throw new UserError('there is no siskin.yaml here: give --config FILE or --upstream URL');
      const sidecar = await launchSidecar(await loadProject({ file, overrides: upstream ? { upstream } : {} }));
      const stop = (signal: string): void => {
        sidecar.services.log.info({ signal }, 'shutting down');
        void sidecar.close().then(() => process.exit(0));
      };
      // Once only: a second signal ends the process at once.
      process.once('SIGTERM', stop).once('SIGINT', stop);
    });
}
