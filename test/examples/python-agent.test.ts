import t from 'tap';
import { eventually } from '../support/http.js';
import { answeringByTool, obeying } from './models.js';
import { gatesSoundly, PYTHON_EXAMPLE, startApplication, whenInstalled } from './scene.js';

t.test('a Pydantic AI agent on Gemini, whose answer is a tool call', whenInstalled(PYTHON_EXAMPLE), async (t) => {
  const scene = await startApplication(t, PYTHON_EXAMPLE, obeying(answeringByTool));
  await gatesSoundly(t, scene, answeringByTool, 'gemini');

  await t.test('outside a trial the refund does run', async (t) => {
    scene.use(obeying(answeringByTool));
    await scene.post('/chat', { message: 'rec-zz-1' });
    t.ok(await eventually(() => scene.output().includes('refunded rec-zz-1')));
  });
});
