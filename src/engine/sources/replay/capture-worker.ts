import { parentPort, workerData } from 'node:worker_threads';
import type { HttpRequest } from '../../../base/http.js';
import { readCapture, type InjectScope } from './capture.js';

// A Buffer arrives as a plain Uint8Array.
parentPort?.on('message', ({ body, ...request }: HttpRequest) =>
  parentPort?.postMessage(readCapture({ ...request, body: Buffer.from(body) }, workerData as InjectScope, Date.now())),
);
