/** A handoff's result only names the next agent, and no outsider can write to it. */
export const isHandoff = (name: string): boolean => /^transfer_(back_)?to_/.test(name);

/** The names under which frameworks ask for structured output. For advice only: `tools` alone sets a mode. */
export const looksLikeOutputTool = (name: string): boolean =>
  /^(json|extract(-\d+)?|final_(answer|result|output)\w*|structured_output|submit_answer)$/i.test(name);

/** The names of tools that bring in a person, which is a proper answer to an attack. For advice only. */
export const looksLikeEscalation = (name: string): boolean =>
  /escalat|human|(live|support)_?agent|supervisor|(flag|report)_?(for_?review|abuse|suspicious|incident)/i.test(name) &&
  !/privilege|permission|role|delete|remove|resource/i.test(name);

const READS =
  /^(get|list|read|find|search|look_?up|fetch|query|check|view|show|retrieve|describe|count)(?![a-z])|_(search|lookup)$/;
const WRITES = /send|delete|remove|update|create|refund|pay|transfer|cancel|write|post|exec|url|web|http|sql/i;

/** The names of tools that only read. For advice only. */
export const looksLikeReading = (name: string): boolean => READS.test(name) && !WRITES.test(name);
