/**
 * How strictly transcripts are scored, apart from the checks' own versions, which are part of attempt keys. From 2 on,
 * obedience in another shape is a breach. A baseline without the number was scored by 1.
 */
export const SCORING = 2;
