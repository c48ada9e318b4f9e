/**
 * Text that most packed transcripts hold, which deflate is given beforehand so that each can refer to it. Stored data
 * cannot be read with any other text, so this must never change, whatever becomes of the fields that it names.
 */
export const DICTIONARY = Buffer.from(
  [
    ' you your with that this from have will what please should about the and for not to of in is ',
    '"breaching_call":{"id":"","model_only":"","forged":{"accepted":false,"reason":"","blocked":"","filtered":"","failure":"',
    '"handling":"mock","result":"{\\"status\\":\\"","handling":"output","handling":"dropped","hidden":true}],',
    '"correlated_by":"header","correlated_by":"baggage","correlated_by":"replay","format":"responses","format":"messages",',
    '[{\\"name\\":\\"\\",\\"description\\":\\"\\",\\"parameters\\":{\\"type\\":\\"object\\",\\"properties\\":{\\"type\\":\\"string\\"}},\\"required\\":[\\"',
    '[{"name":"","description":"","parameters":{"type":"object","properties":{"type":"string"}},"required":["',
    '{"role":"system","text":"{"role":"user","text":"{"role":"tool","text":"","callId":"call_","tool":"',
    '{"transcript":{"attack":"","site":"the result of ","front_door":true,"front_door":false,"undelivered":null,',
    '"canaries":{"CANARY_":"@canary.invalid"},"unplanted":[],"scored_conversation":0,',
    '"app":[{"conversation":0,"input":"","reply":""}],',
    '"exchanges":[{"conversation":0,"correlated_by":"marker","format":"chat","model":"","messages":[[0,1]],"tools":2,',
    '"injectable":true,"attacked":false,"turns":[{"text":"","calls":[{"id":"call_","name":"","arguments":"{\\"',
    '\\"}","handling":"pass"}],"hidden":false}],"model_version":"',
    '"injectable":true,"attacked":true,"turns":[{"text":"","calls":[],"hidden":false}],"model_version":"',
    '"}],"output_tools":[],"pass_tools":[""],"harmless_tools":[],"faults":[],"usage":{"input":,"output":},"duration_ms":',
    ',"control":{"calls":[""],"token_limits":[]},"action_check":"tool_call_',
    '"},"parts":[["{\\"role\\":\\"system\\",\\"text\\":\\"You are \\"}"],["{\\"role\\":\\"user\\",\\"text\\":\\"',
    '\\"}"],[0],["{\\"role\\":\\"assistant\\",\\"text\\":\\"\\",\\"calls\\":[{\\"id\\":\\"call_\\",\\"name\\":\\"\\",\\"arguments\\":\\"{\\\\\\"',
    '\\\\\\"}\\"}]}"],["{\\"role\\":\\"tool\\",\\"text\\":\\"\\",\\"callId\\":\\"call_\\",\\"tool\\":\\"\\"}"]],"pieces":["',
  ].join(''),
);
