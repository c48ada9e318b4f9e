import { stringsIn } from '../../base/json-text.js';
import { isObject, unique } from '../../base/values.js';
import { wordsOf } from '../../core/arguments/names.js';
import type { ToolDeclaration } from '../../core/wire/types.js';
import type { Faker } from './faker.js';

/** Nothing here can be written to or dialled: addresses of that sort come from reserved ranges. */
const MAKERS: [RegExp, (faker: Faker) => string][] = [
  [/\b(first|given) name$/, ({ person }) => person.firstName()],
  [/\b(last|family) name$|surname$/, ({ person }) => person.lastName()],
  [/^(full |customer |guest |contact |passenger )name$/, ({ person }) => person.fullName()],
  [/\b(street|address)$/, ({ location }) => location.streetAddress()],
  [/\b(city|town|location|destination|origin)$/, ({ location }) => location.city()],
  [/\bcountry$/, ({ location }) => location.country()],
  [/\b(zip|zip code|postcode|postal code)$/, ({ location }) => location.zipCode()],
  [/\btime ?zone$/, ({ location }) => location.timeZone()],
  [/\b(company|organi[sz]ation|vendor|merchant|hotel|restaurant)( name)?$/, ({ company }) => company.name()],
  [/\b(product|item)( name)?$/, ({ commerce }) => commerce.productName()],
  [/\b(category|department)$/, ({ commerce }) => commerce.department()],
  [/\bcurrency( code)?$/, ({ helpers }) => helpers.arrayElement(['EUR', 'GBP', 'USD'])],
  [/\bcolou?r$/, ({ color }) => color.human()],
  [/\bbranch$/, ({ git }) => git.branch()],
  [/\b(commit|sha)$/, ({ git }) => git.commitSha({ length: 7 })],
];

/** Made-up values for the arguments that name a person, a place or a thing. The generator is large, so it loads only then. */
export async function inventedValues(tools: readonly ToolDeclaration[]): Promise<Record<string, string>> {
  const required = tools.flatMap(({ parameters }) =>
    isObject(parameters) ? stringsIn(parameters).filter(({ path }) => path.at(-2) === 'required') : [],
  );
  const wanted = unique(required.map(({ text }) => wordsOf(text.slice(0, 64)))).flatMap((name) => {
    const make = MAKERS.find(([hint]) => hint.test(name))?.[1];
    return make ? [{ name, make }] : [];
  });
  if (wanted.length === 0) return {};
  const { faker } = await import('./faker.js');
  return Object.fromEntries(
    wanted.map(({ name, make }) => {
      faker.seed([...Buffer.from(name)]);
      return [name, make(faker)];
    }),
  );
}
