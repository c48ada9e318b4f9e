/**
 * Views build plain trees, which the page mounts and the HTML report writes out. A string in a tree is always text,
 * so no data can become markup. False, null and undefined stand for nothing.
 */
export function h(name, ...rest) {
  const [tag, ...classes] = name.split('.');
  const given = isAttributes(rest[0]) ? rest.shift() : {};
  const all = { ...given, class: [...classes, given.class].filter(Boolean).join(' ') || undefined };
  return {
    tag,
    attributes: Object.fromEntries(Object.entries(all).filter(([, value]) => isSomething(value))),
    children: rest
      .flat(Infinity)
      .filter(isSomething)
      .map((child) => (typeof child === 'object' ? child : String(child))),
  };
}

const isSomething = (value) => value !== false && value !== null && value !== undefined;
const isAttributes = (value) => typeof value === 'object' && value && !Array.isArray(value) && !('tag' in value);

/** Spells out control and invisible characters, which can hide text or reorder what stands around it. */
export const visible = (text) =>
  text.replace(/[^\P{Cc}\s]|\p{Cf}/gu, (character) => `\\u{${character.codePointAt(0).toString(16)}}`);
