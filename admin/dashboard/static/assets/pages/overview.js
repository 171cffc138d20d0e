import { h, show } from '../lib/dom.js';
import { bytes, compact, count, duration, plural } from '../lib/format.js';
import { steady } from '../lib/poll.js';
import { card, columns, facts, heading, notice, tile } from '../parts/layout.js';
import { profiler } from '../parts/profile.js';
import { shardLoad } from '../parts/shards.js';
import { deadLetterBars, trafficCharts } from '../parts/traffic.js';

const slow = { shortest: 5000, longest: 10_000 };

export function overviewPage(context) {
  const { monitoring } = context.user;
  const about = h('p', { class: 'about' });
  const alarms = h('div', { role: 'alert' });
  const tiles = h('div', { class: 'tiles' });
  const deadLetters = h('div');
  const charts = trafficCharts(context.memory.overview ??= {});
  const profile = monitoring && profiler(context);

  context.poll(async (get) => {
    const overview = await get('api/overview');
    show(about, `Warren ${overview.product_version} · ${overview.node}`, !monitoring && ' · your vhosts and connections');
    show(tiles, totals(overview));
    show(deadLetters, deadLetterBars(overview.message_stats));
    charts.add(overview.message_stats, overview.queue_totals);
  }, monitoring ? steady : {}); // anyone else's totals are summed over their queues
  context.poll(async (get) => show(alarms, await alarm(get)), slow);

  return [
    heading('Overview', about, monitoring && profile.button),
    alarms,
    monitoring && profile.element,
    tiles,
    charts.element,
    columns(monitoring && shardLoad(context), card('Dead letters', deadLetters), monitoring && nodeCard(context)),
  ];
}

function totals({ queue_totals: messages, object_totals: objects, message_stats: stats }) {
  return [
    tile('Messages', count(messages.messages), `${compact(stats.publish)} published`),
    tile('Queues', count(objects.queues), plural(objects.exchanges, 'exchange')),
    tile('Consumers', count(objects.consumers), `${compact(stats.redeliver)} redelivered`),
    tile('Connections', count(objects.connections), plural(objects.channels, 'channel')),
    'unroutable' in stats && tile('Unroutable', count(stats.unroutable), 'reached no queue'),
  ];
}

// alarm returns a notice if the broker's health check fails.
async function alarm(get) {
  try {
    await get('api/health/checks/alarms');
    return null;
  } catch (error) {
    if (error.status !== 503) throw error;
    const cause = error.message.startsWith('resource alarm') ? 'Disk space is low, so publishers are blocked.' : error.message;
    return notice('bad', h('strong', {}, 'Alarm. '), cause);
  }
}

function nodeCard(context) {
  const body = h('div', { class: 'padded' });
  context.poll(async (get) => {
    const [node] = await get('api/nodes');
    show(body, facts([
      ['Memory', `${bytes(node.mem_used)} in use`],
      ['Message budget', `${bytes(node.mem_limit)}, then to disk`],
      ['Free disk', `${bytes(node.disk_free)}, alarm at ${bytes(node.disk_free_limit)}`],
      ['Open files', node.fd_used && `${count(node.fd_used)} of ${count(node.fd_total)}`],
      ['Uptime', duration(node.uptime - node.uptime % 1000, 2)],
    ]));
  }, slow);
  return card('Node', body);
}
