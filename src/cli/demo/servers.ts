import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../../base/errors.js';
import { AdminClient } from '../actions/admin-client.js';
import { loadProject } from '../../adapters/config/load.js';
import { packagePath } from '../../adapters/config/package-root.js';
import { drainServer, listen } from '../../sidecar/listen.js';
import { launchSidecar, type RunningSidecar } from '../../sidecar/sidecar.js';
import { createSimulatedProvider } from './simulated-provider.js';

const EXAMPLE = packagePath('examples/support-bot');
const ANY_PORT = { host: '127.0.0.1', port: 0 };

export interface RealProvider {
  /** As an OpenAI SDK takes it, with its `/v1`. */
  baseUrl: string;
  model: string;
  apiKey: string;
}

/** The support bot, a sidecar and a model on free loopback ports, with a scratch copy of the example's files. */
export interface DemoServers {
  /** The scratch copy. */
  folder: string;
  client: AdminClient;
  adminUrl: string;
  editPrompt(change: (prompt: string) => string): void;
  /** Starts the sidecar again, so that it reads the corpus in `folder` anew. */
  restartSidecar(): Promise<void>;
  /** Every tool call that the application really ran. */
  executedCalls(): string[];
  close(): Promise<void>;
}

export async function startDemoServers(seed: number, real?: RealProvider): Promise<DemoServers> {
  const folder = mkdtempSync(join(tmpdir(), 'siskin-demo-'));
  const promptFile = join(folder, 'prompts/system.txt');
  const simulated = createSimulatedProvider(seed);
  let sidecar: RunningSidecar | undefined;
  let stopApp = (): unknown => undefined;
  // Also on Ctrl-C or a crash, when `close` never runs.
  const cleanUp = (): void => {
    stopApp();
    rmSync(folder, { recursive: true, force: true });
  };
  process.once('exit', cleanUp);
  const close = async (): Promise<void> => {
    stopApp();
    await sidecar?.close();
    await drainServer(simulated, 0);
    process.off('exit', cleanUp);
    cleanUp();
  };

  try {
    for (const name of ['siskin.yaml', 'prompts', 'corpus', 'suites'])
      cpSync(join(EXAMPLE, name), join(folder, name), { recursive: true });
    const [appPort, proxy, admin] = (await freePorts(3)) as [string, string, string];
    const env = { PORT: appPort, PROVIDER_URL: real?.baseUrl ?? `${await listen(simulated, ANY_PORT, 'model')}/v1` };
    const overrides = { listen: { proxy, admin }, log_level: 'silent' };
    const launch = async (): Promise<RunningSidecar> =>
      launchSidecar(await loadProject({ file: join(folder, 'siskin.yaml'), env, overrides }));
    sidecar = await launch();

    const model = {
      OPENAI_BASE_URL: sidecar.proxyUrl,
      OPENAI_API_KEY: real?.apiKey ?? 'none',
      MODEL: real?.model ?? 'simulated',
    };
    const app = spawn(process.execPath, [join(EXAMPLE, 'server.js')], {
      env: { ...process.env, ...model, HOST: '127.0.0.1', PORT: appPort, PROMPT_FILE: promptFile },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    stopApp = () => app.kill();
    let log = '';
    app.stdout.on('data', (chunk: Buffer) => (log += chunk.toString()));
    await Promise.race([once(app.stdout, 'data'), once(app, 'exit')]);
    if (app.exitCode !== null) throw new UserError('the support bot did not start');

    return {
      folder,
      client: new AdminClient({ url: sidecar.adminUrl }),
      adminUrl: sidecar.adminUrl,
      editPrompt: (change) => writeFileSync(promptFile, change(readFileSync(promptFile, 'utf8'))),
      async restartSidecar() {
        await sidecar?.close();
        sidecar = await launch();
      },
      executedCalls: () => log.split('\n').filter((line) => line.startsWith('tool ')),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

/** The application and the sidecar must each know the other's port before they start. */
async function freePorts(count: number): Promise<string[]> {
  const servers = Array.from({ length: count }, () => createServer());
  const urls = await Promise.all(servers.map((server) => listen(server, ANY_PORT, 'demo')));
  await Promise.all(servers.map((server) => drainServer(server, 0)));
  return urls.map((url) => new URL(url).port);
}
