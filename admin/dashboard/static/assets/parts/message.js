// One message: a line that opens to show its deaths, its properties and its body.

import { h } from '../lib/dom.js';
import { bytes, count, exchangeName, field, moment } from '../lib/format.js';
import { deathReasons } from '../lib/words.js';
import { badge, facts, fields, queueLink } from './layout.js';
import { countColumn, table } from './table.js';

const previewLength = 200;

const reasonName = ({ reason }) => deathReasons.get(reason) ?? reason;

export function messageView(message, index, vhost, open) {
  const { properties: { headers, ...properties }, deaths = [], payload, position = index } = message;
  const [death] = deaths;
  const binary = message.payload_encoding === 'base64';
  const shownBytes = binary ? atob(payload).length : new TextEncoder().encode(payload).length;
  return h('details', { class: 'message', open },
    h('summary', {},
      h('span', { class: 'note' }, count(position + 1)),
      h('code', {}, payload.slice(0, previewLength)),
      message.redelivered && badge('redelivered'),
      death && badge(`${reasonName(death)} in ${death.queue}${death.count > 1 ? `, ${count(death.count)} times` : ''}`, 'warn'),
      h('span', { class: 'note' }, bytes(message.payload_bytes))),
    h('div', { class: 'padded' },
      death && table(deathColumns(vhost), deaths, {}),
      facts([
        ['Exchange', exchangeName(message.exchange)],
        ['Routing key', message.routing_key],
        ['Expires', message.expires_at && moment(message.expires_at)],
        ...Object.entries(properties).map(([name, value]) => [name, field(value)]),
        ['Headers', fields(death ? withoutDeaths(headers) : headers)],
      ]),
      h('pre', { tabindex: 0 }, payload),
      binary && h('p', { class: 'note' }, 'The body is shown in base64.'),
      shownBytes < message.payload_bytes && h('p', { class: 'note' }, `Only the first ${bytes(shownBytes)} are shown.`)));
}

const deathColumns = (vhost) => [
  { title: 'Died in', cell: (death) => queueLink(vhost, death.queue) },
  { title: 'Why', cell: reasonName },
  { title: 'First on', cell: (death) => moment(death.time * 1000) },
  { title: 'Came by', cell: (death) => [exchangeName(death.exchange), ' ', h('code', {}, death.routing_keys.join(', '))] },
  countColumn('Times', 'count'),
];

// withoutDeaths leaves out the headers that the table of deaths shows.
const withoutDeaths = (headers) =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !/^x-((first|last)-death-|death$)/.test(name)));
