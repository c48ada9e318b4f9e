import { AdminClient } from '../actions/admin-client.js';
import { printJson } from '../output/terminal.js';
import type { Config } from '../../adapters/config/schema.js';
import { localUrlOf } from '../../sidecar/listen.js';
import { answersOk } from './app-process.js';
import { assignmentsOf } from '../../adapters/upstream/base-urls.js';
import { diagnosisText } from './diagnosis-text.js';
import { diagnose, type Diagnosis, type TaskDiagnosis } from '../../features/doctor/diagnosis.js';
import { loadForOneJob, withScratchStore, withLocalSetup, type LocalSetup, type StartOptions } from './local-setup.js';

const HINT_MS = 15_000;
const READY_CURE =
  'If the application opens its port before it is ready, give --ready with a URL that answers 2xx only once it is.';
const WHILE_STARTING = ['app_timeout', 'app_unreachable', 'app_error', 'app_cut_short', 'app_no_route', 'app_setup'];
const WITH_WRONG_BASE_URL = ['no_model_request', 'app_error', 'app_timeout', 'reply_unmatched'];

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
    withLocalSetup(scratch, command, options, async (setup) => {
      if (!project.config.app) await setup.app?.finish(setup.signal);
      return diagnoseHere(setup, options);
    }),
  );
}

/** Diagnoses with a sidecar in this process, and adds what only the one who started the application can know. */
export async function diagnoseHere(
  { sidecar, app, variables, signal }: LocalSetup,
  { ready }: StartOptions,
): Promise<Diagnosis> {
  const mayBeStarting = app !== undefined && !ready && Boolean(sidecar.services.config.app?.url);
  const hint = setTimeout(
    () => mayBeStarting && console.error(`Still waiting for the first task. ${READY_CURE}`),
    HINT_MS,
  );
  const codes: string[][] = [];
  const diagnosis = await diagnose(sidecar.services, signal, ({ faults }) => {
    clearTimeout(hint);
    codes.push(faults.map(({ code }) => code));
  }).finally(() => clearTimeout(hint));
  const isSilent = ({ requests, strays }: TaskDiagnosis): boolean => requests.length + strays.length === 0;
  if (
    mayBeStarting &&
    diagnosis.tasks.slice(0, 1).every(isSilent) &&
    codes[0]?.some((code) => WHILE_STARTING.includes(code))
  )
    diagnosis.advice.push(READY_CURE);
  // An application that turned the task down, or only took it in, has had no cause to ask a model.
  if (diagnosis.tasks.every(isSilent) && codes.flat().some((code) => WITH_WRONG_BASE_URL.includes(code)))
    diagnosis.advice.push(
      `No request reached the proxy. The application's base URL should be:\n${assignmentsOf(variables)}`,
    );
  return diagnosis;
}

async function runningSidecar({ listen: { admin } }: Config): Promise<string | undefined> {
  const url = localUrlOf(admin);
  return admin.port !== 0 && (await answersOk(`${url}/readyz`)) ? url : undefined;
}
