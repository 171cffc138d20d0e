// Builds elements, and brings them up to date in place. A string only ever becomes a text node.

// h returns an HTML element. An attribute or a child that is false, null or undefined is left out.
// `style` is an object, `on…` is a handler, and `data-key` tells an element from its siblings for show.
export const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const present = (value) => value !== false && value !== null && value !== undefined;

const nodes = (children) =>
  children.flat(Infinity).filter(present).map((child) => (child instanceof Node ? child : new Text(child)));

function fill(element, attributes = {}, children) {
  for (const [name, value] of Object.entries(attributes).filter(([, value]) => present(value))) {
    if (name.startsWith('on')) element[name] = value;
    else if (name === 'style') Object.entries(value).forEach((property) => element.style.setProperty(...property));
    else element.setAttribute(name, value === true ? '' : value);
  }
  element.append(...nodes(children));
  return element;
}

// show makes the children parent's content. It changes only what differs, so that focus, selection
// and scrolling outlast a refresh. Of the handlers, it renews only onclick.
export function show(parent, ...children) {
  const focused = document.activeElement;
  reconcile(parent, nodes(children));
  if (focused !== document.activeElement) focused.focus({ preventScroll: true }); // it has moved
}

const identity = (node) => `${node.nodeName} ${node.dataset?.key}`;

function reconcile(parent, wanted) {
  const spare = Map.groupBy(parent.childNodes, identity);
  const children = wanted.map((node) => {
    const old = spare.get(identity(node))?.shift();
    return old ? update(old, node) : node;
  });
  [...spare.values()].flat().forEach((node) => node.remove());
  children.forEach((node, i) => {
    if (parent.childNodes[i] !== node) parent.insertBefore(node, parent.childNodes[i] ?? null);
  });
}

function update(node, model) {
  if (node instanceof Text) {
    if (node.data !== model.data) node.data = model.data;
    return node;
  }
  for (const name of new Set([...node.getAttributeNames(), ...model.getAttributeNames()])) {
    const value = model.getAttribute(name);
    if (value === node.getAttribute(name) || name === 'open') continue; // the user opens and closes details
    if (value === null) node.removeAttribute(name);
    else if (name === 'style') node.style.cssText = value; // the content policy forbids the attribute
    else node.setAttribute(name, value);
  }
  node.onclick = model.onclick;
  reconcile(node, [...model.childNodes]);
  return node;
}
