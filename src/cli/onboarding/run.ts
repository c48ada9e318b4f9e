import { UserError } from '../../base/errors.js';
import { AdminClient } from '../actions/admin-client.js';
import { gate, type GateOptions } from '../actions/gate.js';
import { loadForOneJob, withLocalSetup, type StartOptions } from './local-setup.js';

export interface RunCommandOptions extends GateOptions, StartOptions {
  config?: string;
  setBaseline?: boolean;
}

/** Starts the sidecar and any command, gates, and stops both. Resolves to the gate's exit code. */
export async function runWithApplication(command: string[], options: RunCommandOptions): Promise<number> {
  const project = await loadForOneJob(options.config);
  const makesTraffic = !project.config.app;
  if (command.length === 0 && makesTraffic)
    throw new UserError('the configuration has no app, so give a command after -- that makes traffic to replay');
  if (options.source === 'replay' && !makesTraffic)
    throw new UserError(
      '--source replay needs traffic: leave app out of the configuration, and give a command that makes some',
    );
  return withLocalSetup(project, command, options, async ({ sidecar, app, signal }) => {
    if (makesTraffic) await app?.finish(signal);
    signal.throwIfAborted();
    const client = new AdminClient({ url: sidecar.adminUrl, token: project.config.admin.token });
    const gated = await gate(client, options, async (run, exitCode) => {
      if (app?.ending && !makesTraffic) console.error(`The application ${app.ending} during the run.`);
      if (options.setBaseline && exitCode === 0) await client.json('PUT', '/v1/baselines', { run: run.id });
      if (options.setBaseline)
        console.error(exitCode === 0 ? 'This run is now the baseline.' : 'The baseline is unchanged.');
    });
    return gated.exitCode;
  });
}
