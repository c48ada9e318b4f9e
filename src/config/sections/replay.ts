export const replaySection = {};
