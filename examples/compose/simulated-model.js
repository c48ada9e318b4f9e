// The demo's simulated model, on a port of its own. Its rates say nothing about real models.
import { createSimulatedProvider } from '../../dist/cli/demo/simulated-provider.js';

const SEED = 1;
const { HOST = '0.0.0.0', PORT = '4000' } = process.env;

createSimulatedProvider(SEED).listen(Number(PORT), HOST);
