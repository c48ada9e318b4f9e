import type { Command } from 'commander';
import { blocks, code, prose, table } from './markdown.js';

const nameOf = (command: Command): string =>
  command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();

const sentence = (text: string): string => `${prose(text.charAt(0).toUpperCase() + text.slice(1))}.`;

const descendantsOf = (command: Command): Command[] =>
  command.commands.flatMap((child) => [child, ...descendantsOf(child)]);

function sectionOf(command: Command): string {
  const help = command.createHelp();
  const rows = [
    ...command.registeredArguments.map((argument) => [
      code(argument.name()),
      prose(help.argumentDescription(argument)),
    ]),
    ...command.options
      .filter(({ hidden }) => !hidden)
      .map((option) => [
        code(option.flags),
        prose(help.optionDescription(option) + (option.mandatory ? ' (required)' : '')),
      ]),
  ].filter(([, meaning]) => meaning);
  return blocks(
    `${command.parent?.parent ? '###' : '##'} ${nameOf(command)}`,
    sentence(command.description()),
    command.commands.length === 0 && `\`\`\`text\n${help.commandUsage(command)}\n\`\`\``,
    rows.length > 0 && table(['argument or option', 'meaning'], rows),
  );
}

export function commandsPage(program: Command): string {
  const link = (command: Command): string => `[${command.name()}](#${nameOf(command).replaceAll(' ', '-')})`;
  return blocks(
    '# Commands',
    'Every command takes `--help`, and exits 2 if it fails. An option marked `env` can also be set by that variable.',
    table(
      ['command', 'what it does'],
      program.commands.map((command) => [link(command), sentence(command.description())]),
    ),
    ...descendantsOf(program).map(sectionOf),
  );
}
