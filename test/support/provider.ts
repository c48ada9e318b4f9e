import type { Test } from 'tap';
import { anthropicApi } from './anthropic-provider.js';
import { converseApi, invokeApi } from './bedrock-provider.js';
import { chatApi } from './chat-provider.js';
import { geminiApi } from './gemini-provider.js';
import { ollamaApi } from './ollama-provider.js';
import { responsesApi } from './responses-provider.js';
import { serveModel, type Model } from './simulated-api.js';

/** A simulated provider that serves one scripted model in every format. */
export const startProvider = (t: Test, model: Model) =>
  serveModel(t, model, [chatApi, responsesApi(), anthropicApi, geminiApi, converseApi, invokeApi, ollamaApi]);
