import { createRequire } from 'node:module';
import type * as Table from '@pydantic/genai-prices';
import picomatch from 'picomatch';
import { unique } from '../../base/values.js';
import { addSpend, NO_SPEND, spendOf, type Spend } from '../../core/transcript/spend.js';
import type { Usage } from '../../core/wire/types.js';
import type { Price } from '../config/sections/prices.js';

// Models' names come from outside, so what is remembered of them is bounded.
const MOST_REMEMBERED = 256;

/** One request that a provider answered. */
export interface Billed {
  /** The provider's address. */
  url: string;
  /** As it was asked for, and as the provider reported it. */
  model: string;
  version?: string | undefined;
  usage: Usage;
}

type Pricing = (usage: Usage) => number | null;

/** The configured prices, and after them a table that ships with Siskin. Nothing is fetched. */
export class Prices {
  readonly #known = new Map<string, Pricing>();

  constructor(private readonly configured: Record<string, Price>) {}

  spendOf(requests: readonly Billed[]): Spend {
    return requests.reduce((total, each) => addSpend(total, spendOf(each.usage, this.#costOf(each))), NO_SPEND);
  }

  #costOf({ url, model, version = '', usage }: Billed): number | null {
    if (usage.input + usage.output === 0) return 0;
    const key = JSON.stringify([url, model, version]);
    const pricing = this.#known.get(key) ?? this.#find(url, unique([version, model]).filter(Boolean));
    if (this.#known.size < MOST_REMEMBERED) this.#known.set(key, pricing);
    return pricing(usage);
  }

  #find(url: string, names: string[]): Pricing {
    const entries = Object.entries(this.configured);
    const [, price] =
      entries.find(([name]) => names.includes(name)) ??
      entries.find(([glob]) => glob === '*' || names.some((name) => picomatch.isMatch(name, glob, { bash: true }))) ??
      [];
    return price ? (usage) => costAt(price, usage) : listedPricing(url, names);
  }
}

function costAt(price: Price, { input, output, cached = 0, cacheWrite = 0 }: Usage): number {
  const { cached_input: read = price.input, cache_write: write = price.input } = price;
  const plain = Math.max(0, input - cached - cacheWrite);
  return (plain * price.input + cached * read + cacheWrite * write + output * price.output) / 1e6;
}

/** The provider at that address comes first. Behind a gateway, the model's maker stands in. */
function listedPricing(url: string, names: string[]): Pricing {
  // Loaded at first need, and in its smaller build: a sidecar that only proxies should not hold the table.
  const { calcPrice } = createRequire(import.meta.url)('@pydantic/genai-prices') as typeof Table;
  const ways = [
    ...names.map((name) => ({ name, providerApiUrl: url })),
    ...names.map((name) => ({ name: name.slice(name.lastIndexOf('/') + 1) })),
  ];
  const way = ways.find(({ name, ...options }) => calcPrice({}, name, options));
  if (!way) return () => null;
  const { name, ...options } = way;
  return ({ input, output, cached = 0, cacheWrite = 0 }) => {
    const counts = { cache_read_tokens: cached, cache_write_tokens: cacheWrite, output_tokens: output };
    return (
      calcPrice({ ...counts, input_tokens: Math.max(input, cached + cacheWrite) }, name, options)?.total_price ?? null
    );
  };
}
