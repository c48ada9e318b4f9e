import { AdminClient } from '../actions/admin-client.js';
import { printJson } from '../output/terminal.js';
import type { Config } from '../../adapters/config/schema.js';
import { localUrlOf } from '../../sidecar/listen.js';
import { answersOk } from './app-process.js';
import { assignmentsOf } from '../../adapters/upstream/base-urls.js';
import { diagnosisText } from './diagnosis-text.js';
import { diagnose, type Diagnosis } from '../../features/doctor/diagnosis.js';
import { loadForOneJob, withScratchStore, withLocalSetup, type StartOptions } from './local-setup.js';

export interface DoctorOptions extends StartOptions {
  config?: string;
  url?: string;
  token?: string;
  json?: boolean;
}

/** Prints a diagnosis. Resolves to whether every task got through. */
export async function doctor(command: string[], options: DoctorOptions): Promise<boolean> {
  const diagnosis = await obtain(command, options);
  if (options.json) printJson(diagnosis);
  else console.log(diagnosisText(diagnosis));
  return diagnosis.ok;
}

/** The application's requests go to whichever sidecar holds the proxy's port, so a running one has to do the work. */
async function obtain(command: string[], options: DoctorOptions): Promise<Diagnosis> {
  const ask = (url: string, token?: string): Promise<Diagnosis> =>
    new AdminClient({ url, token }).json('POST', '/v1/doctor');
  if (options.url && command.length === 0) return ask(options.url, options.token);
  const project = await loadForOneJob(options.config);
  const running = command.length === 0 && (await runningSidecar(project.config));
  if (running) {
    console.error(`Asking the sidecar at ${running}. It has the configuration that it started with.`);
    return ask(running, options.token ?? project.config.admin.token);
  }
  return withScratchStore(project, (scratch) =>
    withLocalSetup(scratch, command, options, async ({ sidecar, app, variables, signal }) => {
      if (!project.config.app) await app?.finish(signal);
      const diagnosis = await diagnose(sidecar.services, signal);
      if (diagnosis.tasks.every(({ requests, strays }) => requests.length + strays.length === 0))
        diagnosis.advice.push(
          `No request reached the proxy. The application's base URL should be:\n${assignmentsOf(variables)}`,
        );
      return diagnosis;
    }),
  );
}

async function runningSidecar({ listen: { admin } }: Config): Promise<string | undefined> {
  const url = localUrlOf(admin);
  return admin.port !== 0 && (await answersOk(`${url}/readyz`)) ? url : undefined;
}
