// Labelled controls, and forms that show why they failed.

import { h, show } from '../lib/dom.js';
import { button, notice } from './layout.js';

const labelled = (label, control, hint) => h('label', { class: 'field' }, h('span', {}, label), control, hint && h('small', {}, hint));

export const input = (label, name, { hint, ...attributes } = {}) =>
  labelled(label, h('input', { name, autocomplete: 'off', spellcheck: 'false', ...attributes }), hint);

export const textarea = (label, name, { hint, ...attributes } = {}) =>
  labelled(label, h('textarea', { name, spellcheck: 'false', ...attributes }), hint);

// select takes pairs of a value and its text.
export const select = (label, name, options, hint) =>
  labelled(label, h('select', { name }, options.map(([value, text]) => h('option', { value }, text))), hint);

export const row = (...controls) => h('div', { class: 'row' }, controls);

// form calls submit with its values and the button that was pressed, one call at a time.
export function form(controls, buttons, submit) {
  const failure = h('div', { role: 'alert' });
  const element = h('form', { onsubmit }, controls, failure, h('div', { class: 'actions' }, buttons));
  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = 'true';
    show(failure);
    try {
      await submit(Object.fromEntries(new FormData(element)), event.submitter);
    } catch (error) {
      show(failure, notice('bad', error.message));
    }
    element.ariaBusy = null;
  }
  return element;
}

// dialog opens a form over the page. It closes when submit succeeds, unless that returns 'stay'.
// submit also gets a signal that is aborted when the dialog closes.
export function dialog(context, { title, controls, action, danger = false, otherActions = [], submit }) {
  const closed = new AbortController();
  const buttons = [button('Close', () => element.close()), otherActions, h('button', { class: danger ? 'danger' : 'primary' }, action)];
  const element = h('dialog', { 'aria-label': title }, h('h2', {}, title),
    form(controls, buttons, async (values, pressed) => {
      if (await submit(values, { pressed, signal: closed.signal }) !== 'stay') element.close();
    }));
  element.onclose = () => {
    closed.abort();
    element.remove();
  };
  context.signal.addEventListener('abort', () => element.close(), { signal: closed.signal });
  document.body.append(element);
  element.showModal();
}

// confirm asks before something that cannot be undone. The focus starts on the way out.
export const confirm = (context, action, question, submit) =>
  dialog(context, { title: action, controls: h('p', {}, question), action, danger: true, submit });

// jsonObject reads what was typed into the control with that label.
export function jsonObject(label, text, parse = JSON.parse) {
  try {
    const value = parse(text.trim() || '{}');
    if (Object.getPrototypeOf(value ?? 0) === Object.prototype) return value;
  } catch (error) {
    throw new Error(`${label}: ${error.message}`);
  }
  throw new Error(`${label} must be a JSON object, in braces.`);
}
