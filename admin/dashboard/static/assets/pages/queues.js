import { h } from '../lib/dom.js';
import { rate } from '../lib/format.js';
import { Meter } from '../lib/rates.js';
import { inWords } from '../lib/words.js';
import { badge, heading, queueLink } from '../parts/layout.js';
import { inScope, searchableList, vhostColumn } from '../parts/list.js';
import { countColumn, figure } from '../parts/table.js';

const fields = [
  'name', 'vhost', 'type', 'durable', 'exclusive', 'auto_delete', 'policy', 'operator_policy', 'effective_settings',
  'consumers', 'messages_ready', 'messages_unacknowledged', 'message_stats',
];

export function queuesPage(context) {
  const meter = new Meter();
  const rateColumn = (title, total) => ({
    title, number: true, sort: `message_stats.${total}_details.rate`,
    cell: (queue) => figure(meter.rate(queue.message_stats, total, `${queue.vhost}\n${queue.name}`), rate),
  });
  const columns = [
    { title: 'Name', sort: 'name', cell: (queue) => [queueLink(queue.vhost, queue.name), queueTraits(queue)] },
    vhostColumn(context),
    { title: 'Behaviour', minor: true, cell: behaviour },
    countColumn('Ready', 'messages_ready'),
    countColumn('Unacked', 'messages_unacknowledged'),
    countColumn('Consumers', 'consumers'),
    rateColumn('In', 'publish'),
    rateColumn('Out', 'deliver_get'),
  ];
  return [
    heading('Queues'),
    searchableList(context, 'queues', inScope(context, 'queues'), { columns, fields, prepare: () => meter.next() }),
  ];
}

// queueTraits marks what sets a queue apart from a durable classic one.
export const queueTraits = (queue) => [
  queue.type !== 'classic' && queue.type,
  !queue.durable && 'transient',
  queue.exclusive && 'exclusive',
  queue.auto_delete && 'auto-delete',
].filter(Boolean).map((trait) => badge(trait));

function behaviour(queue) {
  const words = inWords(queue.effective_settings);
  words.append(...[queue.policy, queue.operator_policy].filter(Boolean).map((name) => h('li', {}, 'policy ', h('code', {}, name))));
  return words;
}
