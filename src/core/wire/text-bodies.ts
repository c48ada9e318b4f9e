// Bodies cross the WireFormat interface as bytes, so that a format may frame them in binary. These are the shapes in
// which a format that is text throughout handles them.
import type { Steps } from '../../base/steps.js';
import { JsonText } from '../../base/json-text.js';
import type { ModelReply, ProviderResponse, RenderedReply } from './types.js';

export type TextResponse = Omit<ProviderResponse, 'body'> & { body: string };
export type RenderedText = Omit<RenderedReply, 'body'> & { body: string };

export interface TextReply extends Omit<ModelReply, 'render'> {
  render(...edits: Parameters<ModelReply['render']>): Steps<RenderedText>;
}

/** A format's own reply, as it comes back from outside. */
export type InBytes<Reply extends TextReply> = Omit<Reply, 'render'> & ModelReply;

/** Drops a byte order mark, as clients do. */
export const textIn = (body: Buffer): string => new TextDecoder().decode(body);

export const jsonIn = (body: Buffer): JsonText => new JsonText(textIn(body));

export const inBytes = ({ contentType, body }: RenderedText): RenderedReply => ({
  contentType,
  body: Buffer.from(body),
});
