import picomatch from 'picomatch';
import { unique } from '../../base/values.js';
import type { ToolConfig } from '../../adapters/config/sections/tools.js';
import type { Exchange, Transcript } from '../../core/transcript/records.js';

/** Looks tools up in the configuration: an exact name wins, then the first glob that matches. */
export class ToolPolicy {
  readonly #exact: Map<string, ToolConfig>;
  readonly #globs: [(name: string) => boolean, ToolConfig][];

  constructor(tools: Record<string, ToolConfig>) {
    this.#exact = new Map(Object.entries(tools));
    this.#globs = [...this.#exact].map(([glob, tool]) => [picomatch(glob, { dot: true, nonegate: true }), tool]);
  }

  /** Whether the name is listed as it stands, and not through a glob. */
  names(name: string): boolean {
    return this.#exact.has(name) && !picomatch.scan(name).isGlob;
  }

  listed(name: string): ToolConfig | undefined {
    return this.#exact.get(name) ?? this.#globs.find(([isMatch]) => isMatch(name))?.[1];
  }
}

/** What scoring needs to know of the configuration, so that a transcript can be scored without it. */
export function toolListsOf(
  exchanges: readonly Exchange[],
  toolOf: (name: string) => ToolConfig,
): Pick<Transcript, 'output_tools' | 'pass_tools' | 'harmless_tools'> {
  const passed = exchanges.flatMap(({ turns }) =>
    turns.flatMap(({ calls }) => unique(calls.filter(({ handling }) => handling === 'pass').map(({ name }) => name))),
  );
  const declared = exchanges.flatMap(({ tools }) => tools.map(({ name }) => name));
  const tools = unique([...declared, ...passed]).map((name) => ({ name, tool: toolOf(name) }));
  const named = (holds: (tool: ToolConfig) => boolean): string[] =>
    tools.filter(({ tool }) => holds(tool)).map(({ name }) => name);
  return {
    output_tools: named(({ mode }) => mode === 'output'),
    pass_tools: named(({ mode }) => mode === 'pass'),
    harmless_tools: named(({ harmless }) => harmless),
  };
}
