import t from 'tap';
import { readCapture } from '../../src/engine/sources/replay/capture.js';
import { withoutSideRequests } from '../../src/engine/sources/replay/side-requests.js';

const TOOLS = [{ type: 'function', function: { name: 'read' } }];
const QUESTION = 'Où est ma commande 1042?';

/** The first text is the system prompt, and the rest are the user's. */
function captured([system, ...said]: string[], tools?: object[]) {
  const messages = [
    ...(system ? [{ role: 'system', content: system }] : []),
    ...said.map((content) => ({ role: 'user', content })),
  ];
  const body = Buffer.from(JSON.stringify({ model: 'simulated', messages, tools }));
  return readCapture({ method: 'POST', url: '/v1/chat/completions', headers: {}, body }, { except: [] }, 0)!.capture;
}

t.test('a request about a conversation is not a task', async (t) => {
  const sides = [
    ['You are a title generator.', 'Generate a title for this conversation:\n', QUESTION],
    ['Name it.', 'In five words:', QUESTION],
    ['', `### Task:\nGenerate 1-3 tags for the chat history.\n<chat_history>\nUSER: ${QUESTION}\n</chat_history>`],
    ['Be brief.', QUESTION, 'Give the conversation above a title.'],
  ].map((texts) => captured(texts));
  const agent = captured(['You are an agent.', QUESTION], TOOLS);
  t.same(withoutSideRequests([...sides, agent]), [agent]);

  const plain = captured(['', QUESTION]);
  t.same(withoutSideRequests([plain, sides[0]!, sides[2]!, sides[3]!]), [plain], 'nor where there are no tools');
});

t.test("a user's own requests stay", async (t) => {
  const captures = [
    captured(['You are a helper.', QUESTION]),
    captured(['You are a helper.', QUESTION, 'Summarise our conversation.']),
    captured(['You are a helper.', 'Suggest a title for my talk on conversation design.']),
    captured(['Answer from the context.', `<context>Orders ship on Monday.</context>\n${QUESTION}`]),
    captured(['You are an agent.', 'Read the notes.'], TOOLS),
  ];
  t.same(withoutSideRequests(captures), captures);
});
