export const judgesSection = {};
