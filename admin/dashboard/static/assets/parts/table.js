// A column is {title, cell(item), number, minor, sort, hidden()}. `number` aligns it right, `minor` leaves it out
// of a narrow window, and `sort` is the API's field for it.

import { h } from '../lib/dom.js';
import { count } from '../lib/format.js';
import { empty } from './layout.js';

// table draws items, which `key` tells apart. With `order`, {sort, reverse, choose(column)}, headings sort it.
export function table(columns, items, { key, none, order }) {
  if (items.length === 0) return empty(none);
  const shown = columns.filter((column) => column && !column.hidden?.());
  const cell = (column, item) => h('td', { class: classes(column) }, column.cell(item));
  return h('div', { class: 'scroll' }, h('table', {},
    h('thead', {}, h('tr', {}, shown.map((column) => columnHeading(column, order)))),
    h('tbody', {}, items.map((item) => h('tr', { 'data-key': key?.(item) }, shown.map((column) => cell(column, item)))))));
}

const classes = (column) => ['number', 'minor'].filter((name) => column[name]).join(' ');

function columnHeading(column, order) {
  const sortable = order && column.sort;
  const direction = sortable && order.sort === column.sort && (order.reverse ? 'descending' : 'ascending');
  return h('th', { scope: 'col', class: classes(column), 'aria-sort': direction },
    sortable ? h('button', { onclick: () => order.choose(column) }, column.title) : column.title);
}

// figure dims a zero, so that the rest stand out.
export const figure = (value, format = count) => h('span', { class: value === 0 && 'zero' }, format(value));

export const countColumn = (title, name) => ({ title, number: true, sort: name, cell: (item) => figure(item[name]) });

// pager shows which of `total` items are on a page that starts at `offset`. go takes -1 or 1.
export function pager(offset, shown, total, go) {
  // A disabled button would lose the focus.
  const step = (label, by, possible) => h('button', { 'aria-disabled': String(!possible), onclick: () => possible && go(by) }, label);
  return shown > 0 && h('footer', { class: 'pager' },
    h('span', {}, `${count(offset + 1)}–${count(offset + shown)} of ${count(total)}`),
    shown < total && [step('Previous', -1, offset > 0), step('Next', 1, offset + shown < total)]);
}
