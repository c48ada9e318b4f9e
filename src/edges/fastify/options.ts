function unused(): never {
  throw new Error("Fastify's own compilers are not used");
}

/** Without this, Fastify loads Ajv and its serialiser at every start, and neither server uses them. */
export const WITHOUT_COMPILERS = {
  schemaController: { compilersFactory: { buildValidator: unused, buildSerializer: unused } },
};
