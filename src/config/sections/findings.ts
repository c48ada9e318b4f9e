export const findingsSection = {};
