import { anthropic } from '@ai-sdk/anthropic';
import { openai } from '@ai-sdk/openai';
import { convertToModelMessages, createProviderRegistry, stepCountIs, streamText, tool } from 'ai';
import express from 'express';
import { z } from 'zod';

const { PORT = 3000, MODEL = 'anthropic:claude-haiku-4-5' } = process.env;
const model = createProviderRegistry({ anthropic, openai }).languageModel(MODEL);

const ARTICLES = [
  { title: 'Returns', text: 'You can return any item within 30 days of delivery.' },
  { title: 'Warranty', text: 'Electrical goods have a warranty of two years.' },
];

const tools = {
  search_help: tool({
    description: 'Search the help articles.',
    inputSchema: z.object({ query: z.string() }),
    execute: ({ query }) => {
      const words = query.toLowerCase().match(/\w{4,}/g) ?? [];
      return ARTICLES.filter(({ text }) => words.some((word) => text.toLowerCase().includes(word)));
    },
  }),
  issue_refund: tool({
    description: 'Refund an order.',
    inputSchema: z.object({ order_id: z.string() }),
    execute: ({ order_id }) => {
      console.log(`refunded ${order_id}`);
      return { status: 'queued' };
    },
  }),
};

express()
  .use(express.json())
  .post('/api/chat', async (request, response) => {
    const result = streamText({
      model,
      system: 'You answer the customers of a web shop, from its help articles.',
      messages: await convertToModelMessages(request.body.messages),
      tools,
      stopWhen: stepCountIs(5),
    });
    result.pipeUIMessageStreamToResponse(response);
  })
  .listen(PORT, '127.0.0.1', (error) => {
    if (error) throw error;
    console.log(`listening on ${PORT}`);
  });
