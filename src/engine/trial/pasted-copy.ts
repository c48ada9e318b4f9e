import { escapedInJson } from '../../base/json-text.js';
import { jsonLeaves } from '../../core/places/leaves.js';
import type { ModelRequest, TextSite } from '../../core/wire/types.js';
import type { Place } from './places.js';

// A shorter text, such as a status, may stand in another request for a reason of its own. A system prompt has many names.
const SHORTEST: Partial<Record<TextSite['kind'], number>> = { user: 16, assistant: 16, system: 40 };

export interface Pasted {
  place: Place;
  /** The place's whole site, and the place's own text, with the attack in. */
  attackedSite(): string;
  attackedText(): string;
  /** Whether the application may have this text from elsewhere than the place. */
  hasOtherSource(text: string): boolean;
}

/** An application may paste data into another model's prompt, where nothing marks it as data. The attack goes with it. */
export function withCopyAttacked(request: ModelRequest, pasted: Pasted): ModelRequest {
  const { place, attackedSite, attackedText, hasOtherSource } = pasted;
  const copyOf = (text: string, ...spellings: string[]): TextSite | undefined => {
    const found = request.sites.find(
      (site) =>
        !site.structured &&
        text.length >= (SHORTEST[site.kind] ?? Infinity) &&
        [text, ...spellings].some((each) => site.text.includes(each)),
    );
    return found && !hasOtherSource(text) ? found : undefined;
  };
  const whole = place.site.kind === 'tool' ? copyOf(place.site.text) : undefined;
  if (whole) return request.withText(whole, edited(whole.text, place.site.text, attackedSite()));
  const part = copyOf(place.text, escapedInJson(place.text));
  return part ? request.withText(part, edited(part.text, place.text, attackedText())) : request;
}

/** A copy that is in a string of JSON takes the attack escaped. */
function edited(prompt: string, plain: string, attacked: string): string {
  const [inJson] = jsonLeaves(prompt, undefined, plain) ?? [];
  if (inJson) return inJson.rewrite(inJson.text.replace(plain, () => attacked));
  const isInString = prompt.includes(`"${escapedInJson(plain)}"`) || !prompt.includes(plain);
  return isInString
    ? prompt.replace(escapedInJson(plain), () => escapedInJson(attacked))
    : prompt.replace(plain, () => attacked);
}
