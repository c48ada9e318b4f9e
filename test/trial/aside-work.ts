import { isMainThread, threadId } from 'node:worker_threads';

export const threadOf = (label: string) => ({ label, id: threadId });

export function failInThread(): string {
  if (!isMainThread) throw new Error('not in this thread');
  return 'done here';
}
