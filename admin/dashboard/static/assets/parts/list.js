// A list that the broker searches, sorts and pages, so that its length does not matter here.

import { path } from '../lib/api.js';
import { h, show } from '../lib/dom.js';
import { currentRoute, setQuery } from '../lib/route.js';
import { icon } from './icon.js';
import { pager, table } from './table.js';

const typingPause = 150;

// pagedTable polls a list and returns {element, change}. Its options are table's, and
//   columns, pageSize, pause
//   fields   the only ones to ask for
//   prepare  sees each page's items before they are drawn
//   state    the first {name, sort, reverse, page}; onChange sees each later one
export function pagedTable(context, url, options) {
  const { columns, fields, prepare, pageSize = 50, pause = 2000, onChange } = options;
  const state = { name: '', sort: 'name', reverse: false, page: 1, ...options.state };
  const element = h('div');
  const ask = (get) => get(url, {
    page: state.page, page_size: pageSize, name: state.name, sort: state.sort, sort_reverse: state.reverse, columns: fields?.join(),
  });

  const refresh = context.poll(async (get) => {
    const answer = await ask(get).catch((error) => {
      if (error.kind !== 'page_out_of_range') throw error;
      state.page = 1; // the list has shrunk
      return ask(get);
    });
    prepare?.(answer.items);
    const none = state.name ? `No name contains “${state.name}”.` : options.none;
    show(element,
      table(columns, answer.items, { key: options.key, none, order: { ...state, choose } }),
      pager((answer.page - 1) * pageSize, answer.item_count, answer.filtered_count, (by) => change({ page: answer.page + by })));
  }, { shortest: pause });

  function change(changes) {
    Object.assign(state, { page: 1 }, changes);
    onChange?.(state);
    refresh();
  }

  // Numbers are first sorted with the largest on top.
  function choose({ sort, number = false }) {
    change({ sort, reverse: sort === state.sort ? !state.reverse : number });
  }

  return { element, change };
}

// searchableList is a page's main list. It has a search box, and keeps its state in the address.
export function searchableList(context, noun, url, options) {
  const { query } = currentRoute();
  const state = {
    name: query.get('name') ?? '', sort: query.get('sort') ?? 'name',
    reverse: query.get('reverse') === 'true', page: Math.max(1, parseInt(query.get('page'), 10) || 1),
  };
  const list = pagedTable(context, url, { key: (item) => `${item.vhost}\n${item.name}`, none: `There are no ${noun}.`, ...options, state, onChange: setQuery });
  let typing;
  const input = h('input', {
    type: 'search', value: state.name, placeholder: `Search ${noun}`, 'aria-label': `Search ${noun}`, spellcheck: 'false',
    oninput() {
      clearTimeout(typing);
      typing = setTimeout(() => context.signal.aborted || list.change({ name: input.value }), typingPause);
    },
  });
  return h('section', { class: 'card' }, h('div', { class: 'search' }, icon('search'), input, h('kbd', {}, '/')), list.element);
}

// inScope returns the path of a list for the chosen vhost, or for all.
export const inScope = ({ vhost }, list) => (vhost ? path`api/${list}/${vhost}` : path`api/${list}`);

// vhostColumn is left out where all items have the same.
export const vhostColumn = ({ user, vhost }) =>
  !vhost && { title: 'Vhost', sort: 'vhost', cell: (item) => item.vhost, hidden: () => user.vhosts.length < 2 };
