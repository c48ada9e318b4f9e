import { Gauge, type Registry } from 'prom-client';
import { VERSION } from '../../adapters/config/package-root.js';

/** Needs no store and no run, so alerts can tell a Siskin that has no results from one that is gone. */
export function registerBuildInfo(registry: Registry, revision: string): void {
  new Gauge({
    name: 'siskin_build_info',
    help: "Always 1. It carries Siskin's version and the revision under test.",
    labelNames: ['version', 'revision'],
    registers: [registry],
  }).set({ version: VERSION, revision }, 1);
}
