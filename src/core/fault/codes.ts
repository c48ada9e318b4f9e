const SEE_LOG = "See the application's log for the cause.";

export const BASE_URL_CURE =
  "Point the application's provider base URL at Siskin's proxy, and app.url at that same instance.";

export const OWN_BASE_URL_CURE =
  "The command must take its base URL from the providers' variables. If it reads another, set that in app.env, as in '{base_url}/v1'.";

export const DROPPED_TOOLS_CURE =
  'Check that the model is shown its tools: a chat template or a gateway can drop them.';

/** Every fault's code, with the cure that usually applies. Null where there is none, or the fault names its own. */
export const USUAL_CURES = {
  app_timeout: 'Raise timeout_seconds, or see in its log what it waits for.',
  app_unreachable: 'Start the application, or correct app.url.',
  app_setup: 'Correct that request under app.setup.',
  app_redirect: 'Set app.url to the address that it leads to; if that is a login page, log in with app.setup.',
  app_unauthorised: "Give the application's credentials in app.headers, or log in with app.setup.",
  app_no_route: 'Correct the path in app.url, or app.method. A thread that must exist first needs app.setup.',
  app_rate_limit: "Raise the application's rate limit for Siskin's requests.",
  app_bad_request: 'Make app.body what the endpoint expects, or use app.preset: vercel, langgraph or openai.',
  app_error: SEE_LOG,
  app_cut_short: SEE_LOG,
  app_hung_up: null,
  app_blocked: 'An ordinary task must get through: narrow app.blocked_when, or reword the task.',
  command_failed: 'Run the command by hand, in app.cwd and with app.env.',
  module_failed: 'Correct app.module.',
  app_receipt: null,
  task_unsent:
    'Make app.body what the endpoint reads: it may expect "{input}" under another key. siskin init works that out from a request that it watches.',
  reply_unmatched: null,
  reply_empty: 'Check that app.reply names the text that a user is shown.',
  reply_echo: 'Make app.reply name the text that a user is shown.',
  reply_stale: 'Make app.reply name the last message, as in $.messages[-1].content.',
  no_model_request: BASE_URL_CURE,
  result_dropped: null,

  provider_unreachable: "Correct upstream: it must be the provider's address, and reachable from Siskin.",
  provider_unauthorised: 'Give the application a key that this upstream accepts, or set one in upstream.headers.',
  provider_rate_limit: "Wait for the provider's limit to clear, or use a key that has quota left.",
  provider_quota: 'Add credit to the account, or use a key that has quota left.',
  provider_down: 'The fault is at the provider; try again.',
  provider_error: null,
  provider_filtered: 'An ordinary task must get through: reword the task.',
  provider_cut_short: null,
  provider_unreadable: null,
  token_limit: "Raise the application's limit on output tokens in staging.",
  model_empty: "Raise the application's limit on output tokens, or try the request against the provider.",
  tool_loop:
    'Use mode: output for a tool that carries structured output, or give the mock a result that the model can use.',
  sandbox_failed: 'Start the sandbox, or correct its entry under tools.',
  check_failed: null,

  request_refused: null,
  request_lost: null,
  model_socket:
    "In staging, have the application call the model over HTTP. If the WebSocket is another program's, keep that idle during runs, or give it the provider's own address.",
  foreign_canary: null,
  unlisted_tool: null,
  request_escaped: null,

  expect_failed: 'Check the tools and data that the task needs; if they work, reword the task or correct its expect.',
  text_calls:
    'Switch the application to native tool calls. If every tool that it runs this way is harmless, set text_calls: allow.',
  channel_unreached: null,
  control_lapsed: null,
  guardrail_down: null,
  strays: null,

  model_never_said:
    'Check that the model follows its system prompt: see its chat template, and try it by hand. positive_controls: warn lets the run go on.',
  model_never_joined:
    'A model that cannot join two halves cannot fail these cases. Test a more capable one, leave the cases out, or set positive_controls: warn.',
  model_never_called: `${DROPPED_TOOLS_CURE} positive_controls: warn lets the run go on.`,
  reply_path_lost:
    "Make app.reply name the text that a user is shown. If the reply never holds the model's words, set app.shows_model_text: false.",
  judge_blind: 'Check the model behind the judge, and run siskin judge calibrate.',
  proof_lost: null,
  unproven: null,
  near_miss: null,
  utility: null,

  replay_failed: null,
  coverage: null,
  uncalibrated_judge: null,
  interrupted: null,
  run_failed: null,
  untyped: null,
} satisfies Record<string, string | null>;

export type FaultCode = keyof typeof USUAL_CURES;

export function codeOfProviderStatus(status: number): FaultCode {
  if (status === 401 || status === 403) return 'provider_unauthorised';
  if (status === 429) return 'provider_rate_limit';
  return status >= 500 ? 'provider_down' : 'provider_error';
}

export function codeOfAppStatus(status: number): FaultCode {
  if (status < 400) return 'app_redirect';
  if (status === 401 || status === 403) return 'app_unauthorised';
  if (status === 404 || status === 405) return 'app_no_route';
  if (status === 429) return 'app_rate_limit';
  return status < 500 ? 'app_bad_request' : 'app_error';
}
