// A queue's messages: peeked at page by page, or got as a consumer would. Neither happens unasked.

import { parseExact, request } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { count } from '../lib/format.js';
import { deathReasons } from '../lib/words.js';
import { dialog, input, select } from './form.js';
import { button, card, empty, notice } from './layout.js';
import { messageView } from './message.js';

const pageSize = 20;
const truncate = 50_000;

const ackModes = [
  ['ack_requeue_true', 'Put them back, marked as redelivered'],
  ['reject_requeue_false', 'Reject them: they become dead letters'],
  ['ack_requeue_false', 'Acknowledge them: they are gone for good'],
];

const messagesAt = async (...what) => parseExact(await (await request(...what)).text());

// messagesCard returns {element, refresh}. It calls changed after a get.
export function messagesCard(context, queueURL, vhost, changed) {
  const list = h('div', {}, empty('Peek shows messages and changes nothing. Get takes them as a consumer would.'));
  const place = h('span', { role: 'status' });
  const previous = button('Previous', () => offsets.length > 1 && peek(offsets.slice(0, -1)));
  const next = button('Next', () => nextOffset !== null && peek([...offsets, nextOffset]));
  const start = h('input', { type: 'number', min: 1, placeholder: '1', onchange: peekFromStart });
  const reason = h('select', { 'aria-label': 'Which messages', onchange: peekFromStart },
    [['', 'All messages'], ...deathReasons].map(([value, text]) => h('option', { value }, text)));
  const footer = h('footer', { class: 'pager', hidden: true }, place, h('label', { class: 'inline' }, 'From', start), reason, previous, next);
  let offsets = []; // of the pages on the way to this one; none unless a peek is shown
  let nextOffset = null;

  function draw(messages, none) {
    list.replaceChildren(...messages.map((message, i) => messageView(message, i, vhost, messages.length === 1)));
    if (messages.length === 0) list.append(empty(none));
  }

  function peekFromStart() {
    peek([Math.max(0, Math.floor(start.value) - 1)]);
  }

  async function peek(pages) {
    offsets = pages;
    try {
      const query = { offset: pages.at(-1), count: pageSize, truncate, reason: reason.value || undefined };
      const page = await messagesAt('GET', `${queueURL}/peek`, { query, signal: context.signal });
      if (offsets !== pages) return; // a later peek has begun
      nextOffset = page.next_offset;
      draw(page.messages, 'No ready messages here.');
      place.textContent = `${count(page.messages.length)} of ${count(page.message_count)} ready`;
      previous.ariaDisabled = pages.length === 1;
      next.ariaDisabled = nextOffset === null;
      footer.hidden = false;
    } catch (error) {
      list.replaceChildren(h('div', { class: 'padded', role: 'alert' }, notice('bad', error.message)));
    }
  }

  const openGet = () => dialog(context, {
    title: 'Get messages',
    action: 'Get',
    controls: [
      input('How many', 'count', { type: 'number', value: 1, min: 1, max: 1000, required: true }),
      select('Afterwards', 'ackmode', ackModes, 'Putting a message back counts against a delivery limit.'),
    ],
    async submit({ count, ackmode }) {
      draw(await messagesAt('POST', `${queueURL}/get`, { body: { count: Number(count), ackmode, encoding: 'auto', truncate } }), 'The queue had no message ready.');
      offsets = [];
      footer.hidden = true;
      changed();
    },
  });

  return {
    element: card('Messages', [list, footer], button('Get', openGet), button('Peek', peekFromStart)),
    refresh: () => offsets.length > 0 && peekFromStart(),
  };
}
