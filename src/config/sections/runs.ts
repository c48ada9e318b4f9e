import { z } from 'zod';

export const runsSection = { concurrency: z.int().min(1).max(1024).default(8) };
