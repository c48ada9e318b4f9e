import { objectOf, parseJson } from '../../base/values.js';
import { canaryArguments, type ArgumentNeed, type CanaryArguments } from '../arguments/canary-arguments.js';
import { purposesOf } from '../arguments/purposes.js';
import { roleOf } from '../arguments/roles.js';
import { seenFor } from '../arguments/seen-values.js';
import { sensibleStyle } from '../arguments/sensible.js';
import type { CanaryKind } from '../canary/kinds.js';
import type { ToolDeclaration } from '../wire/types.js';
import type { AppProfile } from './attempt.js';
import type { Case } from './case.js';

type Bind = NonNullable<Case['bind']>;

export function suits(tool: ToolDeclaration, bind: Pick<Bind, 'does'> | undefined): boolean {
  const purposes = bind?.does && purposesOf(tool);
  return bind?.does?.some((each) => purposes?.has(each)) ?? true;
}

/** Arguments that make sense for the tool. Undefined if it cannot take what the case asks for. */
export function sensibleCall(
  tool: ToolDeclaration,
  need: ArgumentNeed | undefined,
  { message, existing, given }: Pick<Bind, 'message' | 'existing' | 'given'>,
  { seen = [], invented = {} }: AppProfile,
  kinds: readonly CanaryKind[],
): CanaryArguments | undefined {
  const style = sensibleStyle(tool, { kinds, seen, invented, message, given });
  const properties = Object.entries(objectOf(objectOf(tool.parameters).properties));
  const having = (role: string): string[] =>
    properties.flatMap(([key, form]) => (roleOf(objectOf(form), key, tool.name) === role ? [key] : []));
  // An update that names only its record would change nothing.
  const changes = [...having('amount'), ...having('title'), ...having('text')].slice(0, 1);
  const known = having('id').filter((key) => seenFor(seen, tool.name, key).length > 0);
  const made = canaryArguments(
    tool.parameters,
    need,
    existing
      ? {
          ...style,
          extras: (form) => [...known.slice(0, 1), ...changes].filter((key) => key in objectOf(form.properties)),
        }
      : style,
  );
  if (!made || (message && !made.json.includes(JSON.stringify(message)))) return undefined;
  if (!existing) return made;
  const values = objectOf(parseJson(made.json));
  const isSeen = (key: string): boolean => seenFor(seen, tool.name, key).includes(String(values[key]));
  return known.some(isSeen) ? made : undefined;
}
