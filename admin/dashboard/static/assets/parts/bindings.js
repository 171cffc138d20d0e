import { h } from '../lib/dom.js';
import { badge, card, exchangeLink, fields, queueLink } from './layout.js';
import { pagedTable } from './list.js';

const ends = {
  source: { title: 'From exchange', cell: (b) => exchangeLink(b.vhost, b.source) },
  destination: {
    title: 'To',
    cell: (b) => (b.destination_type === 'queue' ? queueLink(b.vhost, b.destination) : [exchangeLink(b.vhost, b.destination), badge('exchange')]),
  },
};

// bindingsCard lists the bindings at url by their far end, which is 'source' or 'destination'.
export function bindingsCard(context, title, url, end) {
  const columns = [ends[end], { title: 'Routing key', cell: (b) => [h('code', {}, b.routing_key), fields(b.arguments)] }];
  const key = (b) => [b.source, b.destination_type, b.destination, b.properties_key].join('\n');
  return card(title, pagedTable(context, url, { columns, key, none: 'There are none.', pageSize: 15, pause: 10_000 }).element);
}
