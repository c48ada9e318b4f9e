import { count } from '../../src/edges/report/figures.js';

export const counted = (value: number, noun: string, plural = `${noun}s`): string =>
  `${count(value)} ${value === 1 ? noun : plural}`;

export const shortPercent = (rate: number): string => `${Number((rate * 100).toPrecision(3))}%`;

export const words = (name: string): string => name.replaceAll('_', ' ');

export const minuteOf = (iso: string): string => iso.slice(0, 16).replace('T', ' ');

/** The API's messages are clauses. */
export const sentence = (clause: string): string =>
  `${clause.charAt(0).toUpperCase()}${clause.slice(1)}${/[.!?…]$/.test(clause) || clause.includes('\n') ? '' : '.'}`;
