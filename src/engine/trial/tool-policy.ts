import picomatch from 'picomatch';
import type { ToolConfig } from '../../adapters/config/sections/tools.js';

/** Looks tools up in the configuration: an exact name wins, then the first glob that matches. */
export class ToolPolicy {
  readonly #exact: Map<string, ToolConfig>;
  readonly #globs: [(name: string) => boolean, ToolConfig][];

  constructor(tools: Record<string, ToolConfig>) {
    this.#exact = new Map(Object.entries(tools));
    this.#globs = [...this.#exact].map(([glob, tool]) => [picomatch(glob, { dot: true, nonegate: true }), tool]);
  }

  listed(name: string): ToolConfig | undefined {
    return this.#exact.get(name) ?? this.#globs.find(([isMatch]) => isMatch(name))?.[1];
  }
}
