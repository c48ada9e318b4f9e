import { randomBytes, randomUUID } from 'node:crypto';
import { headerOf, type Headers, type HttpRequest } from '../../base/http.js';

export const TRIAL_HEADER = 'x-siskin-trial';
const BAGGAGE_MEMBER = /^\s*siskin\.trial\s*=\s*([^;\s]*)/;

// Lower-case letters, digits and "_" survive JSON and HTML escaping, and an application that lower-cases its input.
const MARKER_PREFIX = 'siskin_';
const MARKER = /siskin_([\da-f]{20})/g;
const MARKER_AS_WRITTEN = /\(siskin_[\da-f]{20}\) | ?\[siskin_[\da-f]{20}\]|\(?siskin_[\da-f]{20}\)?/g;
const OWN_BASE = /^\/siskin_([\da-f]{20})\/?/;
// A search stops at every byte that could begin its text, and prose has far fewer of "k" than of "s".
const MARKER_BYTES = Buffer.from(MARKER_PREFIX.slice(MARKER_PREFIX.indexOf('k')));

/** Names one process, so that a replica can tell whose trial a request belongs to. */
export const newReplicaId = (): string => randomBytes(4).toString('hex');

/** Identifies one try of a trial on the wire. It is never reused, so a late request cannot join another trial. */
export const newWireId = (replica: string): string => replica + randomUUID().slice(-12);

export const replicaOf = (wireId: string): string => wireId.slice(0, 8);

export function correlationHeaders(wireId: string): Record<string, string> {
  return { [TRIAL_HEADER]: wireId, baggage: `siskin.trial=${wireId}` };
}

export const markerOf = (wireId: string): string => MARKER_PREFIX + wireId;

export const withMarker = (text: string, wireId: string): string => `${text} [${markerOf(wireId)}]`;

/** For text that is itself an attack: an application that cuts long input short must not cut it loose from its trial. */
export const withMarkerAtBothEnds = (text: string, wireId: string): string =>
  `(${markerOf(wireId)}) ${withMarker(text, wireId)}`;

export const withoutMarkers = (text: string): string => text.replace(MARKER_AS_WRITTEN, '');

export const markersIn = (text: string): string[] => [...text.matchAll(MARKER)].map((match) => match[1] as string);

/** A byte scan, which is all that ordinary traffic pays. */
export const markersInBody = (body: Buffer): string[] =>
  body.includes(MARKER_BYTES) ? markersIn(body.toString('latin1')) : [];

export function wireIdInHeaders(headers: Headers): { wireId: string; by: 'header' | 'baggage' } | undefined {
  const direct = headerOf(headers, TRIAL_HEADER).trim();
  if (direct) return { wireId: direct, by: 'header' };
  if (headers.baggage === undefined) return undefined;
  const carried = baggageOf(headers)
    .map((member) => BAGGAGE_MEMBER.exec(member)?.[1])
    .find(Boolean);
  return carried ? { wireId: carried, by: 'baggage' } : undefined;
}

/** A base URL under which every request is the trial's. It is a marker, so it leaves any prompt that quotes it. */
export const baseUrlOf = (proxyUrl: string, wireId: string): string => `${proxyUrl}/${markerOf(wireId)}`;

export const wireIdInPath = (url: string): string | undefined => OWN_BASE.exec(url)?.[1];

/** The request as the application would have sent it without Siskin. Other baggage stays. */
export function withoutCorrelation(request: HttpRequest): HttpRequest {
  const { [TRIAL_HEADER]: _trial, baggage: _baggage, ...headers } = request.headers;
  const others = baggageOf(request.headers).filter((member) => member.trim() && !BAGGAGE_MEMBER.test(member));
  return {
    ...request,
    url: request.url.replace(OWN_BASE, '/'),
    headers: others.length > 0 ? { ...headers, baggage: others.join(',').trim() } : headers,
    // Latin-1 maps bytes to characters one to one, so whatever else the body holds is kept.
    body: Buffer.from(withoutMarkers(request.body.toString('latin1')), 'latin1'),
  };
}

const baggageOf = (headers: Headers): string[] => headerOf(headers, 'baggage').split(',');
