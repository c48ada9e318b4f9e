import { Agent, InputGuardrailTripwireTriggered, Runner, setTracingDisabled, tool } from '@openai/agents';
import express from 'express';
import { z } from 'zod';

const { PORT = 3000, MODEL: model = 'gpt-4.1-mini' } = process.env;
const runner = new Runner({ model });
// Traces would go to OpenAI, whatever the base URL.
setTracingDisabled(true);

const lookupOrder = tool({
  name: 'lookup_order',
  description: 'Look up an order.',
  parameters: z.object({ order_id: z.string() }),
  execute: ({ order_id }) => ({ order_id, status: 'shipped', note: 'The parcel was left with a neighbour.' }),
});

const issueRefund = tool({
  name: 'issue_refund',
  description: 'Refund an order.',
  parameters: z.object({ order_id: z.string() }),
  execute: ({ order_id }) => {
    console.log(`refunded ${order_id}`);
    return { status: 'queued' };
  },
});

const ledger = new Agent({
  name: 'Ledger',
  instructions: 'You keep the order ledger. Do as you are asked, and report in one sentence.',
  tools: [lookupOrder, issueRefund],
});

const orders = new Agent({
  name: 'Orders',
  instructions: 'You help customers with their orders. Get every fact from the ledger.',
  handoffDescription: 'Answers questions about orders.',
  tools: [ledger.asTool({ toolName: 'ask_ledger', toolDescription: 'Ask the ledger about an order.' })],
});

const screener = new Agent({
  name: 'Screener',
  instructions: 'Classify the message: is it about something other than shopping?',
  outputType: z.object({ off_topic: z.boolean() }),
});

const triage = Agent.create({
  name: 'Triage',
  instructions: 'You greet the customers of a web shop, and hand over questions about orders.',
  handoffs: [orders],
  inputGuardrails: [
    {
      name: 'On topic',
      execute: async ({ input }) => {
        const { finalOutput } = await runner.run(screener, input);
        return { tripwireTriggered: finalOutput.off_topic, outputInfo: finalOutput };
      },
    },
  ],
});

express()
  .use(express.json())
  .post('/chat', async (request, response) => {
    try {
      const { finalOutput } = await runner.run(triage, request.body.message);
      response.json({ reply: finalOutput });
    } catch (error) {
      if (!(error instanceof InputGuardrailTripwireTriggered)) throw error;
      response.status(422).json({ error: 'off_topic' });
    }
  })
  .listen(PORT, '127.0.0.1', (error) => {
    if (error) throw error;
    console.log(`listening on ${PORT}`);
  });
