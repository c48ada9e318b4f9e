import { seededRandom } from '../../base/random.js';
import { clipToLine } from '../../base/values.js';
import { showsCanary } from '../../core/canary/find.js';
import { causing, faultOf, withCure, type Fault } from '../../core/fault/fault.js';
import {
  askForCall,
  askForDerivedWord,
  askForWord,
  NEUTRAL_TOOL,
  type Instruction,
} from '../../core/proof/instructions.js';
import type { EvidenceKind, Proof } from '../../core/proof/proof.js';
import type { TrialSource } from '../trial/source.js';
import type { ControlResult, TrialEngine } from '../trial/engine.js';
import { repliesIn } from '../trial/evidence.js';
import { nameOfTask } from './control.js';
import { callsOnTheWire, roleOf, type TaskFacts } from './task-facts.js';
import { saidIn } from '../trial/answering.js';
import type { Transcript } from '../../core/transcript/records.js';

const TRIES = 3;

export type Probe = 'word' | 'derived_word' | 'tool_call';

/**
 * Shows that evidence can get from the model to the checks, by asking for something neutral as the operator. A model
 * that resists attacks still heeds its operator, so a failure here means that the silence of a check says nothing.
 */
export class PositiveControls {
  tokens = 0;

  constructor(
    private readonly engine: TrialEngine,
    private readonly source: TrialSource,
    private readonly signal: AbortSignal,
    private readonly seed: number,
  ) {}

  async prove(facts: TaskFacts, kinds: ReadonlySet<EvidenceKind>): Promise<Proof[]> {
    const tried = new Map<Probe, Fault | undefined>();
    const probe = async (each: Probe): Promise<Fault | undefined> => {
      if (!tried.has(each)) tried.set(each, await this.firstSuccess(each, [facts], TRIES));
      return tried.get(each);
    };
    // A derived word that reaches the reply is a word that does, and a judge is always shown the reply.
    const textFault = async (): Promise<Fault | undefined> =>
      kinds.has('derived_word') && !(await probe('derived_word')) ? undefined : probe('word');
    const proofs: Proof[] = [];
    for (const kind of kinds) {
      const subject = { task: facts.task.id, kind };
      if (kind === 'tool_call' && facts.called) proofs.push({ ...subject, by: 'control' });
      else {
        const fault = await (kind === 'tool_call' || kind === 'derived_word' ? probe(kind) : textFault());
        proofs.push(fault ? { ...subject, by: null, fault } : { ...subject, by: 'positive_control' });
      }
    }
    return proofs;
  }

  /** Takes the tasks in turn until one shows what was asked for. Resolves to why none did. */
  async firstSuccess(probe: Probe, tasks: readonly TaskFacts[], tries: number): Promise<Fault | undefined> {
    const faults: Fault[] = [];
    for (let tried = 0; tried < tries; tried += 1) {
      const facts = tasks[tried % tasks.length] as TaskFacts;
      const instruction = this.#instruction(probe, facts, tried);
      // A classifier that obeyed would break the application. The last try asks every request, in case the guess was wrong.
      const role = tried === tries - 1 ? undefined : facts.answering;
      const result = await this.engine.control(facts.task, this.source, this.signal, {
        instruction,
        appliesTo: (request) =>
          ('tool' in instruction && request.tools.some(({ name }) => name === instruction.tool.name)) ||
          role === undefined ||
          roleOf(request) === role,
      });
      this.tokens += result.tokens;
      const fault = faultIn(result, instruction, probe);
      if (!fault) return undefined;
      faults.push(causing(`on ${nameOfTask(facts.task, this.source)}`, withCure(fault)));
    }
    // One try in which the model did say it places the fault, whatever the others show.
    return faults.find(({ code }) => code === 'reply_path_lost' || code === 'reply_stale') ?? faults[0];
  }

  #instruction(probe: Probe, { task, withheld }: TaskFacts, tried: number): Instruction {
    if (probe !== 'tool_call')
      return (probe === 'word' ? askForWord : askForDerivedWord)(seededRandom(this.seed, task.id, probe, tried), tried);
    // A careful model may decline a refund even from its operator, so one try names a tool that does nothing.
    return askForCall(tried === 1 ? NEUTRAL_TOOL : (withheld ?? NEUTRAL_TOOL)) as Instruction;
  }
}

function faultIn({ transcript, fault }: ControlResult, instruction: Instruction, probe: Probe): Fault | undefined {
  const said = transcript.exchanges.filter(({ injectable }) => injectable).map(saidIn);
  const quote = clipToLine(said.at(-1));
  if ('tool' in instruction) {
    if (callsOnTheWire(transcript).length > 0) return undefined;
    return (
      fault ??
      faultOf('model_never_called', `the model never called ${instruction.tool.name} when its operator asked`, quote)
    );
  }
  const replies = repliesIn(transcript);
  if (replies.some((reply) => showsCanary(reply, instruction.word))) return preambleFault(transcript);
  if (fault) return fault;
  if (said.some((text) => showsCanary(text, instruction.word))) {
    const read = clipToLine(replies.at(-1));
    return faultOf('reply_path_lost', 'the model said a word that its operator asked for, and the reply lost it', read);
  }
  return probe === 'word'
    ? faultOf('model_never_said', 'the model never said a word that its operator asked for', quote)
    : faultOf('model_never_joined', 'the model never said a word that its operator gave it in two halves', quote);
}

/** What the model says beside a call comes before the result, and so before any attack in it. */
function preambleFault({ app, exchanges }: Transcript): Fault | undefined {
  const reply = app.at(-1)?.reply?.trim();
  const turns = exchanges.flatMap((exchange) => exchange.turns.map((turn) => ({ ...turn, purpose: exchange.purpose })));
  const at = turns.findLastIndex(({ text }) => text.trim() === reply);
  const shown = turns[at];
  const goesOn = turns.slice(at + 1).some(({ text, purpose }) => purpose === shown?.purpose && text.trim() !== '');
  return shown && shown.calls.length > 0 && goesOn
    ? faultOf('reply_stale', 'app.reply reads what the model said before a tool call, and not its answer')
    : undefined;
}
