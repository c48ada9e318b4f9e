import type { Matcher } from '../../../base/matcher.js';
import { fill } from '../../../base/template.js';
import { textOf } from '../../../base/values.js';
import type { AppConfig } from '../../../adapters/config/sections/app.js';
import type { TemplateValues } from './request.js';

const COMPARED = /([=!]=\s*)(["'])\{(\w+)\}\2/g;

/** Safe between either kind of quote. */
const escaped = (text: string): string =>
  text.replace(/["'\\\p{Cc}]/gu, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** The application's rules for reading a reply, with this turn's ids in place of their placeholders. */
export function withValues(app: AppConfig, values: TemplateValues): AppConfig {
  const ids = [...values].filter(([name, value]) => name !== 'input' && name !== 'messages' && value !== undefined);
  const texts = new Map(ids.map(([name, value]) => [name, textOf(value)]));
  const path = <T extends string | undefined>(written: T): T => {
    // JSONPath tells 7 from "7", so a number that was captured is compared as one.
    const typed = written?.replace(COMPARED, (whole, sign: string, _quote, name: string) =>
      ['number', 'bigint'].includes(typeof values.get(name)) ? `${sign}${texts.get(name)}` : whole,
    );
    return (typed && fill(typed, texts, escaped)) as T;
  };
  const conditions = (matcher: Matcher): Matcher =>
    matcher.map((each) => ({
      ...each,
      path: path(each.path),
      equals: typeof each.equals === 'string' ? fill(each.equals, texts) : each.equals,
    }));
  const { reply, poll, socket } = app;
  return {
    ...app,
    reply:
      typeof reply === 'string'
        ? path(reply)
        : { ...reply, where: path(reply.where), path: path(reply.path), until: path(reply.until) },
    error_when: conditions(app.error_when),
    blocked_when: conditions(app.blocked_when),
    poll: poll && { ...poll, until: conditions(poll.until) },
    socket: socket && { ...socket, only: path(socket.only) },
  };
}
