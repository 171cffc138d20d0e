// The pieces that pages are put together from.

import { h } from '../lib/dom.js';
import { exchangeName, field } from '../lib/format.js';
import { exchangeAddress, queueAddress } from '../lib/route.js';
import { icon } from './icon.js';

export const heading = (title, about, ...actions) =>
  h('header', { class: 'heading' }, h('div', {}, h('h1', {}, title), about), h('div', { class: 'actions' }, actions));

export const card = (title, body, ...actions) => h('section', { class: 'card', 'aria-label': title },
  h('header', {}, h('h2', {}, title), h('div', { class: 'actions' }, actions)), body);

export const columns = (...cards) => h('div', { class: 'columns' }, cards);

export const button = (label, onclick, kind) => h('button', { type: 'button', class: kind, onclick }, label);

export const empty = (text) => h('p', { class: 'empty' }, text);

// A tone is good, warn or bad, or for a notice info.
export const badge = (text, tone = '') => h('span', { class: `badge ${tone}` }, text);

export const notice = (tone, ...text) => h('p', { class: `notice ${tone}` }, icon(tone === 'info' ? 'info' : 'warning'), h('span', {}, text));

export const tile = (label, value, note) =>
  h('div', { class: 'tile' }, h('span', { class: 'label' }, label), h('strong', {}, value), h('span', { class: 'note' }, note));

// bar is a labelled share between 0 and 1.
export const bar = (label, share, value, note, tone = '') => h('div', { class: `bar ${tone}` },
  h('span', { class: 'label' }, label),
  h('div', { class: 'track', role: 'meter', 'aria-label': label, 'aria-valuenow': Math.round(share * 100) },
    h('div', { style: { width: `${Math.min(1, share) * 100}%` } })),
  h('strong', {}, value), note && h('span', { class: 'note' }, note));

// facts lists pairs of a name and a value, but for those whose value is absent.
export const facts = (pairs) => h('dl', { class: 'facts' },
  pairs.filter(([, value]) => value || value === 0 || value === '').map(([name, value]) => [h('dt', {}, name), h('dd', {}, value)]));

// fields lists an AMQP table, or returns false for an empty one.
export const fields = (table = {}) => Object.keys(table).length > 0 &&
  h('ul', { class: 'fields' }, Object.entries(table).map(([name, value]) => h('li', {}, h('span', {}, `${name}: `), field(value))));

export const queueLink = (vhost, name) => h('a', { href: queueAddress(vhost, name) }, name);

export const exchangeLink = (vhost, name) => h('a', { href: exchangeAddress(vhost, name) }, exchangeName(name));

export function toast(text) {
  const element = h('p', {}, text);
  document.getElementById('toasts').append(element);
  setTimeout(() => element.remove(), 5000);
}
