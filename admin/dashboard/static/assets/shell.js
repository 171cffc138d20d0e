// The frame around every page: navigation, the vhost, the state of the broker, and the keys.

import { h, show } from './lib/dom.js';
import { startPolling } from './lib/poll.js';
import { currentRoute } from './lib/route.js';
import { toggleTheme } from './lib/theme.js';
import { connectionPage } from './pages/connection.js';
import { connectionsPage } from './pages/connections.js';
import { exchangePage } from './pages/exchange.js';
import { exchangesPage } from './pages/exchanges.js';
import { overviewPage } from './pages/overview.js';
import { policiesPage } from './pages/policies.js';
import { queuePage } from './pages/queue.js';
import { queuesPage } from './pages/queues.js';
import { icon } from './parts/icon.js';
import { empty, notice } from './parts/layout.js';

// An address with `names` parts after the section's is the page of one item.
const sections = [
  { path: '', title: 'Overview', icon: 'pulse', page: overviewPage },
  { path: 'queues', title: 'Queues', icon: 'queue', page: queuesPage, itemPage: queuePage, names: 2 },
  { path: 'exchanges', title: 'Exchanges', icon: 'exchange', page: exchangesPage, itemPage: exchangePage, names: 2 },
  { path: 'connections', title: 'Connections', icon: 'plug', page: connectionsPage, itemPage: connectionPage, names: 1 },
  { path: 'policies', title: 'Policies', icon: 'sliders', page: policiesPage },
];

// openShell runs the dashboard in root until the signal.
//
// A page is a function from a context, and the names in its address, to its content. The context has
//   user    what /api/access last said
//   vhost   the one that lists are narrowed to, or ''
//   poll    repeats a task while the page is open; see startPolling
//   signal  aborted when the page is left
//   memory  an object that lasts until logout
export function openShell(root, user, signal, logOut) {
  const nav = h('nav', { 'aria-label': 'Sections' });
  const status = h('div', { class: 'status' });
  const problems = h('div', { class: 'problems', role: 'alert' });
  const content = h('div', { class: 'page', tabindex: -1 });
  const vhosts = h('select', { 'aria-label': 'Vhost', onchange: openPage });
  const memory = {};
  let page = new AbortController();

  function showProblems(errors) {
    const lost = errors.some((error) => error.lost);
    const texts = lost ? ['The broker does not answer. These are the last figures that it gave; trying again.']
      : [...new Set(errors.map((error) => error.message))];
    show(problems, texts.map((text) => notice('bad', text)));
    show(status, h('span', { class: `dot ${lost ? 'bad' : 'good'}` }), lost ? 'Offline' : 'Live');
    content.classList.toggle('stale', errors.length > 0);
  }

  function showVhosts() {
    const option = (value, text) => h('option', { value, 'data-key': value }, text);
    show(vhosts, option('', 'All vhosts'), user.vhosts.toSorted().map((name) => option(name, name)));
    vhosts.hidden = user.vhosts.length < 2 && !vhosts.value;
  }

  // followAccess leaves the page as it is, with any dialog, unless its vhost has gone.
  async function followAccess(get) {
    Object.assign(user, await get('api/access'));
    const gone = vhosts.value && !user.vhosts.includes(vhosts.value);
    if (gone) vhosts.value = '';
    showVhosts();
    if (gone) openPage();
  }

  function openPage() {
    page.abort();
    page = new AbortController();
    const [path, ...names] = currentRoute().parts;
    const section = sections.find((s) => s.path === path);
    const render = names.length === 0 ? section?.page : names.length === section?.names && section.itemPage;
    const errors = new Map();
    const context = { user, memory, vhost: vhosts.value, signal: AbortSignal.any([signal, page.signal]) };
    context.poll = (task, pace) => startPolling(task, context.signal, (error) => {
      if (error) errors.set(task, error);
      else errors.delete(task);
      showProblems([...errors.values()]);
    }, pace);

    document.title = [names.at(-1), section?.title, 'Warren'].filter(Boolean).join(' · ');
    show(nav, sections.map((s) => h('a', { href: `#/${s.path}`, 'aria-current': s === section && 'page' }, icon(s.icon), s.title)));
    showProblems([]);
    context.poll(followAccess, { shortest: 2000 });
    try {
      content.replaceChildren(...render ? render(context, ...names).filter(Boolean) : [empty('There is no such page.')]);
    } catch (error) {
      content.replaceChildren(notice('bad', error.message));
    }
  }

  root.replaceChildren(h('div', { class: 'shell' },
    h('button', { class: 'skip', onclick: () => content.focus() }, 'Skip to content'),
    h('aside', {},
      h('div', { class: 'brand' }, h('img', { src: 'assets/logo.svg', alt: '' }), 'Warren', status),
      vhosts, nav,
      h('div', { class: 'account' },
        h('span', { class: 'name' }, user.name),
        h('button', { class: 'quiet', 'aria-label': 'Switch theme', title: 'Switch theme', onclick: toggleTheme }, icon('theme')),
        h('button', { class: 'quiet', 'aria-label': 'Log out', title: 'Log out', onclick: logOut }, icon('leave')))),
    h('main', {}, problems, content)));

  addEventListener('hashchange', () => {
    openPage();
    content.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, { signal });
  addEventListener('keydown', searchOnSlash, { signal });
  showVhosts();
  openPage();
}

// searchOnSlash goes to the page's search box, or else to that of the queues.
function searchOnSlash(event) {
  if (event.key !== '/' || event.ctrlKey || event.metaKey || event.target.closest('input, textarea, select, dialog')) return;
  event.preventDefault();
  const box = () => document.querySelector('input[type=search]');
  if (box()) {
    box().select();
    return;
  }
  addEventListener('hashchange', () => box()?.select(), { once: true });
  location.hash = '#/queues';
}
