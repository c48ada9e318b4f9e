import { pathOf } from '../../base/http.js';
import { faultOf } from '../../core/fault/fault.js';

// OpenAI's Responses and realtime sockets, Azure's copies of them, and Gemini's Live API.
const MODEL_SOCKET = /(\/(responses|realtime|live)|BidiGenerateContent\w*)\/?$/;
const TRANSCRIPTION_ONLY = /[?&]intent=transcription(&|$)/;
// A gateway may serve those protocols on a path of its own.
const MODEL_WORDS = ['"model"', '"messages"', '"response.create"', '"session.update"'].map((word) => Buffer.from(word));

export const SOCKET_USED = faultOf(
  'model_socket',
  'the application talked to the provider on a WebSocket during the trial, where Siskin cannot withhold a tool call',
);

/** Whether a socket can carry a model's turns, by its address or by a message that the application sent on it. */
export function carriesModelTurns(url: string, message: Buffer): boolean {
  if (TRANSCRIPTION_ONLY.test(url)) return false;
  return MODEL_SOCKET.test(pathOf(url)) || MODEL_WORDS.some((word) => message.includes(word));
}
