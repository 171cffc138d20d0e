// A load bar for each shard: the share of the time since the last poll that its thread was busy.

import { h, show } from '../lib/dom.js';
import { compact, milliseconds, percent, plural } from '../lib/format.js';
import { steady } from '../lib/poll.js';
import { Meter } from '../lib/rates.js';
import { bar, card } from './layout.js';

const saturated = 0.9;

export function shardLoad(context) {
  const body = h('div', { class: 'padded shards' });
  const meter = new Meter();
  context.poll(async (get) => {
    const shards = await get('api/shards');
    meter.next();
    show(body, shards.map((shard) => shardBar(shard, meter)));
  }, steady);
  return card('Shard load', body);
}

function shardBar(shard, meter) {
  const growth = (name) => meter.growth(`${name} ${shard.index}`, shard[name]) ?? shard[name];
  const mean = (total, events) => growth(total) / growth(events) || 0;
  const busy = Math.min(1, mean('busy_seconds', 'uptime_seconds'));
  const batch = mean('batched_messages', 'batches');
  const sync = mean('sync_seconds', 'syncs');
  const notes = [
    plural(shard.queues, 'queue'),
    plural(shard.connections, 'connection'),
    batch > 0 && `batches of ${compact(Math.round(batch))}`,
    sync > 0 && `syncs in ${milliseconds(sync * 1000)}`,
    shard.ring_depth > 0 && `${compact(shard.ring_depth)} in rings`,
  ];
  return bar(`Shard ${shard.index}`, busy, percent(busy), notes.filter(Boolean).join(' · '), busy > saturated ? 'warn' : '');
}
