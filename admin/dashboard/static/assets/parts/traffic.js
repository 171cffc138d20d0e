// What the overview and a queue's page both show of the messages that pass.

import { h } from '../lib/dom.js';
import { compact, count, rate } from '../lib/format.js';
import { Meter } from '../lib/rates.js';
import { deathReasons } from '../lib/words.js';
import { chart } from './chart.js';
import { bar, card, columns } from './layout.js';

const deathTotal = (reason) => `dead_lettered_${reason}`;
const deathTotals = [...deathReasons.keys()].map(deathTotal);

const rates = [
  { label: 'Published', color: 'accent', totals: ['publish'] },
  { label: 'Delivered', color: 'good', totals: ['deliver_get'] },
  { label: 'Acknowledged', color: 'sky', totals: ['ack'] },
  { label: 'Died', color: 'amber', totals: deathTotals },
];

const depths = [
  { label: 'Ready', color: 'accent', field: 'messages_ready' },
  { label: 'Unacknowledged', color: 'amber', field: 'messages_unacknowledged' },
];

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

// trafficCharts returns {element, add(message_stats, depth)}. history lets a later pair go on from this one.
export function trafficCharts(history = {}) {
  const meter = new Meter();
  const rateChart = chart(rates, rate, history.rates ??= []);
  const depthChart = chart(depths, count, history.depths ??= []);
  return {
    element: columns(card('Message rates', rateChart.element), card('Queued messages', depthChart.element)),
    add(stats, depth) {
      meter.next();
      rateChart.add(rates.map(({ totals }) => sum(totals.map((total) => meter.rate(stats, total)))));
      depthChart.add(depths.map(({ field }) => depth[field]));
    },
  };
}

// deadLetterBars divides the dead letters in message_stats by their reasons.
export function deadLetterBars(stats) {
  const deaths = sum(deathTotals.map((total) => stats[total]));
  const share = (label, n, note, tone) => bar(label, n / deaths || 0, compact(n), note, tone);
  return h('div', { class: 'padded' },
    [...deathReasons].map(([reason, label]) => share(label, stats[deathTotal(reason)], null, 'warn')),
    share('Lost', stats.dead_letters_dropped, 'Had a dead-letter exchange, but reached no queue', 'bad'));
}
