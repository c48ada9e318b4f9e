export const extensionsSection = {};
