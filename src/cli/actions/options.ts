import { InvalidArgumentError, Option, type Command } from 'commander';

export interface AdminOptions {
  url: string;
  token?: string | undefined;
}

/** The options of every command that calls a running sidecar. */
export function withAdminOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--url <url>', "the sidecar's admin address").env('SISKIN_URL').default('http://127.0.0.1:8788'),
    )
    .addOption(new Option('--token <token>', 'the admin token').env('SISKIN_TOKEN'));
}

export const configOption = (): Option =>
  new Option('-c, --config <file>', 'the configuration (default: siskin.yaml)').env('SISKIN_CONFIG');

export function wholeNumber(text: string): number {
  if (!/^-?\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

/** For an option that may be repeated, or given a list with commas. */
export function list(text: string, earlier: string[] = []): string[] {
  return [
    ...earlier,
    ...text
      .split(',')
      .map((item) => item.trim())
      .filter(Boolean),
  ];
}

export function amount(text: string): number {
  if (!/^\$?(\d{1,9}(\.\d{1,9})?|\.\d{1,9})$/.test(text))
    throw new InvalidArgumentError('It must be in dollars, such as 2.50.');
  return Number(text.replace('$', ''));
}
