import { visible } from '../views/node.js';

const SVG = 'http://www.w3.org/2000/svg';
const FOCUSABLE = 'a[href]:not([tabindex]), button, input, select, summary';

function mount(node, namespace) {
  if (typeof node === 'string') return document.createTextNode(visible(node));
  const space = node.tag === 'svg' ? SVG : namespace;
  const element = space ? document.createElementNS(space, node.tag) : document.createElement(node.tag);
  for (const [name, value] of Object.entries(node.attributes)) {
    if (typeof value === 'function') element.addEventListener(name.replace(/^on/, ''), value);
    else element.setAttribute(name, value);
  }
  for (const child of node.children) element.append(mount(child, space));
  return element;
}

export const elementOf = (node) => mount(node);

/** Replaces an element's content. Whoever is on the keyboard keeps their place. */
export function fill(element, node) {
  const identity = (each) => each.getAttribute('href') ?? each.getAttribute('name') ?? each.textContent;
  const focused = document.activeElement.matches(FOCUSABLE) && element.contains(document.activeElement);
  const place = focused && identity(document.activeElement);
  element.replaceChildren(mount(node));
  if (focused) [...element.querySelectorAll(FOCUSABLE)].find((each) => identity(each) === place)?.focus();
}

export function notify(text) {
  const notice = document.getElementById('notice');
  if (notice.textContent !== text) notice.textContent = text;
}

/** A handler for a button: it cannot be pressed twice at once, and what fails is said. */
export const action = (work) => async (event) => {
  const button = event.currentTarget;
  if (button.ariaBusy) return;
  button.ariaBusy = 'true';
  notify('');
  try {
    await work();
  } catch (error) {
    notify(error.message);
  }
  button.ariaBusy = null;
};
