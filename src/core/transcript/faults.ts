import { faultText, storedFault, type Fault } from '../fault/fault.js';
import type { AppTurn, Transcript } from './records.js';

export function withFault(transcript: Transcript, fault: Fault | undefined): Transcript {
  if (!fault) return transcript;
  return { ...transcript, faults: [...transcript.faults, faultText(fault)], fault: firstFault(transcript) ?? fault };
}

export const firstFault = ({ fault, faults: [text] }: Transcript): Fault | undefined =>
  fault ?? (text === undefined ? undefined : storedFault(text));

export const faultOfTurn = ({ fault, failure }: AppTurn): Fault | undefined =>
  fault ?? (failure === undefined ? undefined : storedFault(failure));
