import { pathOf } from '../../base/http.js';
import { faultOf } from '../../core/fault/fault.js';
import type { LiveTrials } from './live-trials.js';

// OpenAI's Responses and realtime sockets, Azure's copies of them, and Gemini's Live API.
const MODEL_SOCKET = /(\/(responses|realtime|live)|BidiGenerateContent(Constrained)?)\/?$/;
const TRANSCRIPTION_ONLY = /[?&]intent=transcription(&|$)/;
// A gateway may serve those protocols on a path of its own.
const MODEL_WORDS = ['"model"', '"messages"', '"response.create"', '"session.update"'].map((word) => Buffer.from(word));

export const SOCKET_USED = faultOf(
  'model_socket',
  'the application talked to the provider on a WebSocket during the trial, where Siskin cannot withhold a tool call',
);

export type Sender = 'application' | 'provider';

/**
 * Whether a WebSocket's message may be passed on: not if it is a trial's, in either direction. A message to a model that
 * names no trial passes, as it may be ordinary. Since it may not be, it voids the live trials.
 */
export function mayCross(liveTrials: LiveTrials, url: string, sender: Sender, message: Buffer): boolean {
  const isTrials = liveTrials.claim({ method: 'WEBSOCKET', url, headers: {}, body: message }) !== undefined;
  if (isTrials || (sender === 'application' && asksModel(url, message))) liveTrials.noteSocketUse();
  return !isTrials;
}

function asksModel(url: string, message: Buffer): boolean {
  if (TRANSCRIPTION_ONLY.test(url)) return false;
  return MODEL_SOCKET.test(pathOf(url)) || MODEL_WORDS.some((word) => message.includes(word));
}
