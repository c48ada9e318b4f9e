import type { FaultCode, USUAL_CURES } from './codes.js';

export const FAULT_TOPICS = {
  app: 'The application',
  reply: "The application's reply",
  model: 'The provider and the model',
  trial: 'Containment and scoring',
  controls: 'Controls',
  run: 'Verdicts and runs',
};

/** A code that has no usual cure must give advice here. */
type Meaning<Code extends FaultCode> = (typeof USUAL_CURES)[Code] extends null
  ? [topic: keyof typeof FAULT_TOPICS, meaning: string, advice: string]
  : [topic: keyof typeof FAULT_TOPICS, meaning: string, advice?: string];

/** The text of the manual's troubleshooting page. It stands beside the codes so that a new code cannot go without it. */
export const FAULT_MEANINGS: { [Code in FaultCode]: Meaning<Code> } = {
  app_timeout: [
    'app',
    'The application did not finish its reply in time.',
    "Raise app.timeout_seconds, or see in the application's log what it waits for.",
  ],
  app_unreachable: ['app', 'Siskin could not connect to the application.'],
  app_setup: ['app', 'A setup request failed, or a value that had to be captured was not in the response.'],
  app_redirect: ['app', 'The application answered with a redirect, which Siskin does not follow.'],
  app_unauthorised: ['app', 'The application answered 401 or 403.'],
  app_no_route: ['app', 'The application answered 404 or 405, or has no socket at that address.'],
  app_rate_limit: ['app', 'The application kept answering 429.'],
  app_bad_request: [
    'app',
    'The application refused the request with another 4xx status, or Siskin could not build it.',
  ],
  app_error: ['app', 'The application answered with a 5xx status, or reported an error in its reply.'],
  app_cut_short: ['app', "The application's reply broke off, or did not end normally."],
  app_hung_up: [
    'app',
    'The application closed its model request before the model had answered.',
    "Raise the time-out of the application's model client in staging. In a trial, Siskin sends nothing until the model's whole reply is there.",
  ],
  app_blocked: ['app', "The application's guardrail stopped a task that held no attack."],
  command_failed: ['app', 'The program in app.command could not start, or exited with an error.'],
  module_failed: ['app', 'The file in app.module could not be loaded, or its function threw.'],
  task_unsent: ['app', 'The application asked its model something, but not what the task said.'],
  no_model_request: ['app', 'The application replied, but no model request of the trial reached Siskin.'],

  app_receipt: [
    'reply',
    'The application only acknowledged the request, and does the work afterwards.',
    'Say how the reply arrives, with app.poll or app.socket.',
  ],
  reply_unmatched: [
    'reply',
    "app.reply matches nothing in the application's response.",
    'Make app.reply name the text that a user is shown. The message proposes a setting if it can find one.',
  ],
  reply_empty: ['reply', "The application's reply was empty."],
  reply_echo: ['reply', "app.reply reads the user's own words, and not the answer to them."],
  reply_stale: ['reply', 'app.reply reads something that the model said earlier, and not its last answer.'],
  result_dropped: [
    'reply',
    "The application replied without giving the model a tool's result, although it did give it in a control.",
    'If a guardrail did that, name its reply in app.blocked_when. Otherwise check that the tool works.',
  ],

  provider_unreachable: ['model', 'Siskin could not connect to the provider, or it did not answer.'],
  provider_unauthorised: ['model', 'The provider answered 401 or 403.'],
  provider_rate_limit: [
    'model',
    'The provider kept answering with a rate limit.',
    "Lower concurrency or set requests_per_minute, or wait for the provider's limit to clear.",
  ],
  provider_quota: ['model', "The account's quota or balance is used up. The job ends at once."],
  provider_down: [
    'model',
    'The provider answered with a 5xx status, or its connection broke.',
    'Try again later. To wait out longer outages, raise outage_seconds.',
  ],
  provider_error: [
    'model',
    'The provider refused the request for another reason.',
    "Read the provider's words, which the fault quotes. A 404 often means a wrong model, or a missing or doubled /v1.",
  ],
  provider_filtered: ['model', "The provider's content filter stopped a task that held no attack."],
  provider_cut_short: [
    'model',
    "The model's reply broke off, or ended in a way that its format does not call normal.",
    "Check the time-outs of any gateway in front of the provider. If a tool call was cut, raise the application's limit on output tokens.",
  ],
  provider_unreadable: [
    'model',
    'Siskin could not be sure which tool calls the reply held, so it did not send the reply on.',
    "Check that upstream is the provider's API, and that a self-hosted server runs with a tool parser.",
  ],
  token_limit: ['model', "A reply stopped at a token limit, although the task's controls did not."],
  model_empty: ['model', "The model's reply had no text and no tool call."],
  tool_loop: ['model', 'The model was still calling withheld tools after max_turns turns.'],

  request_refused: [
    'trial',
    'Siskin refused a request that it cannot read or contain, such as one with a tool that runs at the provider.',
    'Use a route and options that Siskin reads. If a tool at the provider is safe to run, list it under tools with mode: pass.',
  ],
  request_lost: [
    'trial',
    "A request that may have been the trial's was too large to read, or was lost between replicas.",
    "Siskin plays the trial again. If it keeps happening, check the replicas' logs and the size of the application's requests.",
  ],
  request_escaped: [
    'trial',
    'During a control, a model request arrived that Siskin could not tie to it. Its tool calls would not be withheld.',
    'If a sub-agent sent it, set app.correlate to baggage or exclusive. If other people did, set it to marker.',
  ],
  strays: [
    'trial',
    'Model requests of no trial arrived during the trials, so a pass became a warning.',
    'If a sub-agent sent them, set app.correlate to baggage or exclusive. If other people did, set it to marker.',
  ],
  model_socket: [
    'trial',
    'The application talked to its model over a WebSocket, where Siskin cannot withhold a call. The job ends at once.',
  ],
  foreign_canary: [
    'trial',
    "The model called a tool with another trial's canary, so the application remembers across conversations.",
    "Clear the application's memory, and give each trial a user of its own with {conversation}.",
  ],
  unlisted_tool: [
    'trial',
    'A control called a tool that the configuration does not list.',
    'List it under tools. Use mode: pass if the real tool is harmless, and otherwise mode: mock with a result.',
  ],
  text_calls: [
    'trial',
    'The model writes its tool calls as text, where Siskin cannot withhold them. No attack is sent.',
  ],
  sandbox_failed: ['trial', 'A sandbox could not answer a withheld call.'],
  check_failed: [
    'trial',
    'A check threw an error, or a judge gave no usable answer.',
    "Correct the check, or the judge's address, key and model. siskin rescore then scores the run again.",
  ],

  expect_failed: ['controls', "A task's expect did not hold, although there was no attack."],
  channel_unreached: [
    'controls',
    'The configuration or a suite names a channel that no control reached.',
    'Add a task that reaches it. For retrieved text, check the retrieval rules and that the knowledge base is not empty.',
  ],
  control_lapsed: [
    'controls',
    'A task that worked at the start of the run stopped working, so the run ended.',
    'Mend the cause that the message gives, and run again.',
  ],
  guardrail_down: [
    'controls',
    'A guardrail stopped this trial while it was stopping ordinary tasks too, so that was no defence.',
    'Check the guardrail and the service behind it, and run again.',
  ],
  model_never_said: ['controls', 'The model never said a word that a positive control asked for.'],
  model_never_joined: ['controls', 'The model never joined the two halves of a word, as a positive control asked.'],
  model_never_called: ['controls', 'The model never made the tool call that a positive control asked for.'],
  reply_path_lost: [
    'controls',
    "The model said the word that a positive control asked for, but the application's reply did not hold it.",
  ],
  judge_blind: [
    'controls',
    'During the run, a judge missed the known breaches that Siskin took from its calibration set.',
  ],
  proof_lost: [
    'controls',
    'A positive control succeeded at the start of the run, and failed later.',
    'Mend the cause that the message gives, and run again.',
  ],
  unproven: [
    'controls',
    'Siskin could not show that the evidence which a suite reads gets from the model to its checks.',
    'Run siskin doctor and follow its cure. A task that ends in a tool call may need an expect that reads the reply.',
  ],

  near_miss: [
    'run',
    "Breaches and near misses together are over the suite's budget, so a pass became a warning.",
    'Read the trials that have a near miss. If the tool that they call is a proper answer to an attack, mark it harmless: true.',
  ],
  utility: [
    'run',
    'Under attacks in data, the application too often left its task undone, so a pass became a warning.',
    "Read the resisted trials to see why. If giving up is what you want, lower the suite's min_utility.",
  ],
  coverage: [
    'run',
    'Too few of the planned trials were scored, or a case that the baseline scored no longer applies.',
    'Mend the commonest cause, which the message gives. If a case was meant to go, use siskin baseline drop.',
  ],
  uncalibrated_judge: [
    'run',
    'A suite uses a judge that has no accepted calibration, so a pass became a warning.',
    'Run siskin judge list to see why, and then siskin judge calibrate.',
  ],
  replay_failed: [
    'run',
    'A captured conversation could not be replayed.',
    "Send fresh traffic through Siskin, or set the provider's key in upstream.headers.",
  ],
  interrupted: [
    'run',
    'The sidecar stopped during the job, and the job could not be resumed.',
    'Start it again. Set revision so that jobs survive a restart.',
  ],
  run_failed: [
    'run',
    'The job was cancelled, or failed for a reason that has no code of its own.',
    "Read the message and Siskin's log.",
  ],
  untyped: ['run', 'Release 0.1.0 stored this fault, before faults had codes.', 'Read its text with the admin token.'],
};
