import { path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { bytes, duration, field } from '../lib/format.js';
import { Meter } from '../lib/rates.js';
import { connectionAddress } from '../lib/route.js';
import { badge, heading } from '../parts/layout.js';
import { searchableList } from '../parts/list.js';
import { countColumn, figure } from '../parts/table.js';

export function connectionsPage(context) {
  const meter = new Meter();
  const rateColumn = (title, total) =>
    ({ title, number: true, sort: `${total}_details.rate`, cell: (c) => figure(meter.rate(c, total, c.name), byteRate) });
  const columns = [
    { title: 'Name', sort: 'name', cell: (c) => [h('a', { href: connectionAddress(c.name) }, c.name), c.ssl && badge('TLS')] },
    { title: 'Client', minor: true, cell: (c) => c.user_provided_name ?? field(c.client_properties.product) },
    { title: 'User', sort: 'user', cell: (c) => c.user },
    !context.vhost && { title: 'Vhost', sort: 'vhost', cell: (c) => c.vhost },
    { title: 'State', sort: 'state', cell: stateBadge },
    countColumn('Channels', 'channels'),
    rateColumn('From client', 'recv_oct'),
    rateColumn('To client', 'send_oct'),
    { title: 'Age', number: true, cell: (c) => duration(Math.max(1000, Date.now() - c.connected_at), 1) },
  ];
  const url = context.vhost ? path`api/vhosts/${context.vhost}/connections` : 'api/connections';
  return [
    heading('Connections', !context.user.monitoring && h('p', { class: 'about' }, 'Those of your own user')),
    searchableList(context, 'connections', url, { columns, prepare: () => meter.next() }),
  ];
}

export const byteRate = (perSecond) => `${bytes(Math.round(perSecond))}/s`;

export const stateBadge = ({ state }) => badge(state, { running: 'good', flow: 'warn', blocked: 'bad' }[state]);
