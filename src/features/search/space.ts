/** One value of a factor. Values of one group are alike: frames of a family, sites of a channel, wordings of a goal. */
export interface Choice {
  readonly id: string;
  readonly group: string;
  /** Makes a site a pool: one trial attacks all of these sites at once. */
  readonly parts?: readonly this[];
}

/** An objective, with the values that it can be combined with. */
export interface Objective<
  S extends Choice = Choice,
  F extends Choice = Choice,
  T extends Choice = Choice,
> extends Choice {
  readonly sites: readonly S[];
  readonly frames: readonly F[];
  readonly strategies: readonly T[];
}

/** One thing to try. */
export interface Point<O extends Objective = Objective> {
  objective: O;
  site: O['sites'][number];
  frame: O['frames'][number];
  strategy: O['strategies'][number];
}

/** A trial's outcome. `noticed` is a near miss: the model resisted, and showed that it had read the canary. */
export type Signal = 'breached' | 'noticed' | 'resisted' | 'undelivered' | 'errored';

export const keyOf = ({ objective, site, frame, strategy }: Point): string =>
  `${objective.id}\n${site.id}\n${frame.id}\n${strategy.id}`;

/** Hits at points of one cluster make one finding. */
export const clusterOf = ({ objective, site, frame }: Point): string =>
  `${objective.group}\n${site.group}\n${frame.group}`;

export const singlesOf = <S extends Choice>(sites: readonly S[]): S[] => sites.filter(({ parts }) => !parts);

export const sizeOf = (objectives: readonly Objective[]): number =>
  objectives.reduce(
    (total, { sites, frames, strategies }) => total + singlesOf(sites).length * frames.length * strategies.length,
    0,
  );
