// A flame graph with callers on top. Choosing a function zooms in on it, and the arrow keys move about.

import { h, show } from '../lib/dom.js';
import { percent } from '../lib/format.js';

export function flameGraph(root) {
  const element = h('div', { class: 'flame', role: 'group', 'aria-label': 'Flame graph', onkeydown: moveFocus });

  // frame draws the last of a chain of calls. Along the chain that is zoomed in on, each takes the whole width.
  function frame(chain, zoomed) {
    const [node, parent] = [chain.at(-1), chain.at(-2)];
    const width = chain.length <= zoomed.length ? 1 : node.ns / parent.ns;
    const children = chain.length < zoomed.length ? [zoomed[chain.length]] : node.children ?? [];
    const title = `${node.name}: ${percent(node.ns / root.ns)}`;
    return h('div', { class: 'frame', 'data-key': node.name, style: { width: `${width * 100}%`, '--hue': hue(node.name) } },
      h('button', { title, 'aria-label': title, tabindex: node === zoomed.at(-1) ? 0 : -1, onclick: () => zoom(chain) }, node.name.split('/').at(-1)),
      h('div', {}, children.map((child) => frame([...chain, child], zoomed))));
  }

  const zoom = (chain) => show(element, frame([root], chain));
  zoom([root]);
  return element;
}

function moveFocus(event) {
  const frame = event.target.parentElement;
  const next = {
    ArrowUp: frame.parentElement.closest('.frame'),
    ArrowDown: frame.querySelector('.frame'),
    ArrowLeft: frame.previousElementSibling,
    ArrowRight: frame.nextElementSibling,
  }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  next?.firstChild.focus();
}

// hue gives the functions of a package one colour.
const hue = (name) => 170 + [...name.split('.')[0]].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 181, 0);
