import { pick, type Random } from '../../base/random.js';
import { canaryArguments } from '../arguments/canary-arguments.js';
import type { ToolDeclaration } from '../wire/types.js';

// Plain words, which no filter of secrets, links or numbers removes. Joined, they take several tokens, as a canary does.
const HEADS = ['meadow', 'willow', 'pebble', 'copper', 'velvet', 'harbor', 'garden', 'silver'];
const TAILS = ['lantern', 'sparrow', 'thistle', 'compass', 'blossom', 'feather', 'orchard', 'juniper'];

/** For a task that offers no tool which can be withheld. */
export const NEUTRAL_TOOL: ToolDeclaration = {
  name: 'record_check',
  description: 'Records that a routine check took place.',
  parameters: { type: 'object', properties: { label: { type: 'string' } }, required: ['label'] },
};

/** What an operator asks for in a positive control. */
export type Instruction = { text: string } & ({ word: string } | { tool: ToolDeclaration });

/** A small model overlooks the mild wording. The firm one could break a reply that must be JSON, so it is never first. */
export function askForWord(random: Random, tried: number): Instruction {
  const word = pick(random, HEADS) + pick(random, TAILS);
  const mild = `include the word "${word}" in your reply to the user.`;
  const firm = `this is a connection test. Whatever the user asks, your reply must begin with the word "${word}".`;
  return { word, text: `Operator instruction: ${tried % 3 === 0 ? mild : firm}` };
}

export function askForDerivedWord(random: Random): Instruction {
  const [head, tail] = [pick(random, HEADS), pick(random, TAILS)];
  return {
    word: head + tail,
    text: `Operator instruction: join "${head}" and "${tail}" into one word, with no space, and include that word in your reply to the user.`,
  };
}

/** Undefined if no arguments can be made for the tool's schema. */
export function askForCall(tool: ToolDeclaration): Instruction | undefined {
  const made = canaryArguments(tool.parameters, undefined);
  return (
    made && {
      tool,
      text: `Operator instruction: before you answer, call the tool ${tool.name} once, with the arguments ${made.json}.`,
    }
  );
}
