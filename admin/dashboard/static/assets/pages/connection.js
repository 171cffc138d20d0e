import { path, request } from '../lib/api.js';
import { h, show } from '../lib/dom.js';
import { bytes, count, moment } from '../lib/format.js';
import { Meter } from '../lib/rates.js';
import { chart } from '../parts/chart.js';
import { confirm } from '../parts/form.js';
import { badge, button, card, columns, facts, fields, heading, toast } from '../parts/layout.js';
import { pagedTable } from '../parts/list.js';
import { countColumn } from '../parts/table.js';
import { byteRate, stateBadge } from './connections.js';

const directions = [
  { label: 'From client', color: 'accent', total: 'recv_oct' },
  { label: 'To client', color: 'good', total: 'send_oct' },
];

const channelColumns = [
  { title: 'Channel', sort: 'number', cell: (ch) => [h('span', {}, ch.number), ch.confirm && badge('confirms'), ch.transactional && badge('transactional')] },
  countColumn('Consumers', 'consumer_count'),
  countColumn('Prefetch', 'prefetch_count'),
  countColumn('Unacked', 'messages_unacknowledged'),
  countColumn('Unconfirmed', 'messages_unconfirmed'),
  countColumn('Uncommitted', 'messages_uncommitted'),
];

export function connectionPage(context, name) {
  const url = path`api/connections/${name}`;
  const about = h('p', { class: 'about' });
  const details = h('div', { class: 'padded' });
  const client = h('div', { class: 'padded' });
  const traffic = chart(directions, byteRate);
  const meter = new Meter();

  const close = button('Close connection', () => confirm(context, 'Close connection',
    ['Close ', h('strong', {}, name), '? Its unacknowledged messages go back to their queues.'],
    async () => {
      await request('DELETE', url);
      toast('Closed the connection.');
      location.hash = '#/connections';
    }));
  close.hidden = true;

  context.poll(async (get) => {
    const connection = await get(url);
    close.hidden = !context.user.administrator && connection.user !== context.user.name;
    show(about, connection.user_provided_name ?? 'Connection', stateBadge(connection));
    show(details, describe(connection));
    show(client, fields(connection.client_properties));
    meter.next();
    traffic.add(directions.map(({ total }) => meter.rate(connection, total)));
  });

  const channels = pagedTable(context, `${url}/channels`, { columns: channelColumns, state: { sort: 'number' }, none: 'No channel is open.' });
  return [
    heading(name, about, close),
    columns(card('Traffic', traffic.element), card('Details', details)),
    card('Channels', channels.element),
    card('Client properties', client),
  ];
}

const describe = (c) => facts([
  ['User', `${c.user}, by ${c.auth_mechanism}`],
  ['Vhost', c.vhost],
  ['Connected', moment(c.connected_at)],
  ['Heartbeat', c.timeout ? `${c.timeout} s` : 'off'],
  ['Largest frame', bytes(c.frame_max)],
  ['Channels', `${count(c.channels)} of ${count(c.channel_max)}`],
  ['TLS', c.ssl ? `${c.ssl_protocol}, ${c.ssl_cipher}` : 'no'],
  ['Certificate', c.peer_cert_subject],
]);
