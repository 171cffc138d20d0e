import { path, request } from '../lib/api.js';
import { h, show } from '../lib/dom.js';
import { bytes, compact, count, plural } from '../lib/format.js';
import { connectionAddress } from '../lib/route.js';
import { inWords } from '../lib/words.js';
import { bindingsCard } from '../parts/bindings.js';
import { confirm } from '../parts/form.js';
import { badge, button, card, columns, facts, fields, heading, tile, toast } from '../parts/layout.js';
import { messagesCard } from '../parts/messages.js';
import { deadLetterPath } from '../parts/path.js';
import { publishDialog } from '../parts/publish.js';
import { replayDialog } from '../parts/replay.js';
import { table } from '../parts/table.js';
import { deadLetterBars, trafficCharts } from '../parts/traffic.js';
import { queueTraits } from './queues.js';

const mostConsumers = 50;

export function queuePage(context, vhost, name) {
  const url = path`api/queues/${vhost}/${name}`;
  const about = h('p', { class: 'about' });
  const tiles = h('div', { class: 'tiles' });
  const behaviour = h('div', { class: 'padded' });
  const deadLetters = h('div');
  const consumers = h('div');
  const charts = trafficCharts();
  const messages = messagesCard(context, url, vhost, () => refresh());

  const refresh = context.poll(async (get) => {
    const queue = await get(url);
    show(about, `Queue in vhost ${vhost}`, queueTraits(queue));
    show(tiles, totals(queue));
    show(behaviour, describe(queue));
    show(deadLetters, deadLetterBars(queue.message_stats));
    show(consumers, consumerTable(queue.consumer_details));
    charts.add(queue.message_stats, queue);
  });

  function changed() {
    refresh();
    messages.refresh();
  }

  const purge = () => confirm(context, 'Purge', ['Delete every ready message in ', h('strong', {}, name), '? They are not dead-lettered, and cannot be brought back.'],
    async () => {
      await request('DELETE', `${url}/contents`);
      toast(`Purged ${name}.`);
      changed();
    });

  return [
    heading(name, about,
      button('Purge', purge),
      button('Replay', () => replayDialog(context, url, changed)),
      button('Publish', () => publishDialog(context, { vhost, exchange: '', key: name }, changed), 'primary')),
    tiles,
    charts.element,
    deadLetterPath(context, url, vhost),
    columns(card('Behaviour', behaviour), card('Died in this queue', deadLetters)),
    messages.element,
    columns(card('Consumers', consumers), bindingsCard(context, 'Bindings', `${url}/bindings`, 'source')),
  ];
}

const totals = (queue) => [
  tile('Ready', count(queue.messages_ready), bytes(queue.message_bytes_ready)),
  tile('Unacknowledged', count(queue.messages_unacknowledged), bytes(queue.message_bytes_unacknowledged)),
  tile('Consumers', count(queue.consumers), `${compact(queue.message_stats.redeliver)} redelivered`),
  tile('Memory', bytes(queue.memory), 'of the budget for messages'),
];

function describe(queue) {
  const words = inWords(queue.effective_settings);
  const policy = (name) => name && h('a', { href: '#/policies' }, name);
  return [
    words.hasChildNodes() ? words : h('p', { class: 'note' }, 'It has no TTL, no limit and no dead-letter exchange.'),
    facts([
      ['Arguments', fields(queue.arguments)],
      ['Policy', policy(queue.policy)],
      ['Operator policy', policy(queue.operator_policy)],
      ['From policies', fields(queue.effective_policy_definition)],
    ]),
  ];
}

const consumerColumns = [
  { title: 'Tag', cell: (c) => [h('span', {}, c.consumer_tag), c.exclusive && badge('exclusive'), !c.active && badge('waiting'), !c.ack_required && badge('no ack')] },
  { title: 'Channel', cell: ({ channel_details: on }) => h('a', { class: 'whole', href: connectionAddress(on.connection_name) }, `${on.peer_host}:${on.peer_port} (${on.number})`) },
  { title: 'Prefetch', number: true, cell: (c) => (c.prefetch_count ? count(c.prefetch_count) : 'no limit') },
];

function consumerTable(consumers) {
  const key = (c) => `${c.channel_details.name} ${c.consumer_tag}`;
  const shown = consumers.toSorted((a, b) => key(a).localeCompare(key(b))).slice(0, mostConsumers);
  return [
    table(consumerColumns, shown, { key, none: 'Nobody consumes from this queue.' }),
    consumers.length > mostConsumers && h('footer', { class: 'pager' }, `and ${plural(consumers.length - mostConsumers, 'other')}`),
  ];
}
