// Moves dead letters back, with a dry run and the broker's progress.

import { jsonLines, request } from '../lib/api.js';
import { h, show } from '../lib/dom.js';
import { count, plural } from '../lib/format.js';
import { deathReasons } from '../lib/words.js';
import { dialog, input, row, select } from './form.js';
import { facts } from './layout.js';

const mostTargets = 10;

const whyLeft = {
  not_dead: 'not dead letters',
  unmatched: 'of another reason or origin',
  expired: 'expired in this queue',
  unroutable: 'with no queue to go to',
  forbidden: 'with a key that you may not use',
  not_durable: 'persistent, but bound for a transient queue',
  refused: 'refused by a full queue',
};

export function replayDialog(context, queueURL, changed) {
  const progress = h('div', { class: 'progress', role: 'status' });
  // Being first, it is also what Enter presses.
  const dryRun = h('button', {}, 'Dry run');
  const controls = [
    h('p', { class: 'note' }, 'Moves dead letters back to the queue that they died in. What cannot be moved stays here. Closing this window stops it.'),
    row(
      select('Reason', 'reason', [['', 'Any'], ...deathReasons]),
      input('Died in queue', 'origin', { placeholder: 'Any' })),
    row(
      input('At most', 'count', { type: 'number', min: 1, placeholder: 'All' }),
      input('Per second', 'rate', { type: 'number', min: 1, placeholder: 'No limit' })),
    row(
      input('To exchange instead', 'exchange'),
      input('With routing key', 'routing_key', { placeholder: 'Each one’s own' })),
    row(select('Persistent letters for a transient queue', 'allow_transient', [['', 'Leave them here'], ['yes', 'Move them too']])),
    progress,
  ];

  async function submit(values, { pressed, signal }) {
    const types = { count: Number, rate: Number, allow_transient: Boolean };
    const given = Object.entries(values).filter(([, value]) => value !== '').map(([name, value]) => [name, (types[name] ?? String)(value)]);
    const body = { ...Object.fromEntries(given), dry_run: pressed === dryRun };
    show(progress);
    let last;
    try {
      for await (last of jsonLines(await request('POST', `${queueURL}/replay`, { body, signal }))) show(progress, report(last));
    } catch (error) {
      if (!last) throw error;
    } finally {
      changed();
    }
    if (!last?.done || last.error) throw new Error(`The replay ended early: ${last?.error ?? 'the broker does not answer'}. What has moved stays moved.`);
    return 'stay';
  }

  dialog(context, { title: 'Replay dead letters', controls, action: 'Replay', otherActions: dryRun, submit });
}

function report({ done, error, dry_run: dry, total, examined, moved, left = {}, targets = {} }) {
  const verb = dry ? 'Would move' : done ? 'Moved' : 'Moving:';
  const largest = Object.entries(targets).sort(([, a], [, b]) => b - a).slice(0, mostTargets);
  return [
    h('progress', { max: 1, value: done && !error ? 1 : examined / total || 0, 'aria-label': 'Examined' }),
    h('strong', {}, `${verb} ${count(moved)} of ${plural(total, 'message')}`),
    facts([
      ...largest.map(([queue, n]) => [count(n), ['to ', h('code', {}, queue)]]),
      ...Object.entries(left).map(([why, n]) => [count(n), `left here: ${whyLeft[why] ?? why}`]),
    ]),
  ];
}
