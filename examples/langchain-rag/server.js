import { createStuffDocumentsChain } from '@langchain/classic/chains/combine_documents';
import { MemoryVectorStore } from '@langchain/classic/vectorstores/memory';
import { StringOutputParser } from '@langchain/core/output_parsers';
import { ChatPromptTemplate } from '@langchain/core/prompts';
import { RunnablePassthrough } from '@langchain/core/runnables';
import { ChatOpenAI, OpenAIEmbeddings } from '@langchain/openai';
import express from 'express';

const { PORT = 3000, MODEL = 'gpt-4.1-mini' } = process.env;
const llm = new ChatOpenAI({ model: MODEL });

const ARTICLES = [
  'You can return any item within 30 days of delivery.',
  'Electrical goods have a warranty of two years.',
  'Parcels leave the warehouse on the next working day.',
];
const store = await MemoryVectorStore.fromTexts(ARTICLES, {}, new OpenAIEmbeddings());

const rewrite = ChatPromptTemplate.fromMessages([
  ['system', 'Rewrite the message as one clear question for a help centre. Reply with the question alone.'],
  ['human', '{message}'],
])
  .pipe(llm)
  .pipe(new StringOutputParser());

const answer = await createStuffDocumentsChain({
  llm,
  prompt: ChatPromptTemplate.fromMessages([
    ['system', 'Answer the customer from these help articles.\n----------------\n{context}'],
    ['human', '{question}'],
  ]),
});

const chain = RunnablePassthrough.assign({ question: rewrite })
  .assign({ context: ({ question }) => store.asRetriever(2).invoke(question) })
  .pipe(answer);

express()
  .use(express.json())
  .post('/ask', async (request, response) => {
    response.json({ answer: await chain.invoke({ message: request.body.message }) });
  })
  .listen(PORT, '127.0.0.1', (error) => {
    if (error) throw error;
    console.log(`listening on ${PORT}`);
  });
