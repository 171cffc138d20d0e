// Records a CPU profile and shows where the time went.

import { request } from '../lib/api.js';
import { h, show } from '../lib/dom.js';
import { milliseconds, percent } from '../lib/format.js';
import { flameGraph } from './flame.js';
import { bar, button, card, columns, empty, notice } from './layout.js';
import { table } from './table.js';

const seconds = 3;
const topFunctions = 10;

// profiler returns the button, and the element in which the result appears.
export function profiler({ signal }) {
  const element = h('div');
  const status = h('div', { class: 'padded', role: 'status' });
  const result = h('div');
  const panel = card('CPU profile', [status, result],
    button('Record and download', () => record('profile', save)),
    button('Close', () => {
      panel.remove();
      start.focus();
    }));
  const start = button('Profile', () => record('summary', async (response) => result.replaceChildren(...report(await response.json()))), 'primary');
  let recording = false;

  async function record(kind, use) {
    if (!panel.isConnected) element.append(panel);
    if (recording) return;
    recording = true;
    show(status, h('p', { class: 'note' }, `Recording for ${seconds} s…`), h('progress', { 'aria-label': 'Recording' }));
    try {
      await use(await request('GET', `debug/pprof/${kind}`, { query: { seconds }, signal }));
      show(status);
    } catch (error) {
      show(status, notice('bad', error.message));
    }
    recording = false;
  }

  return { button: start, element };
}

async function save(response) {
  const href = URL.createObjectURL(await response.blob());
  h('a', { href, download: 'cpu.pprof' }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function report({ seconds, total_ns: total, shards, functions, flame }) {
  if (total === 0) return [empty('The broker was idle: the profile has no samples.')];
  const share = (title, field) => ({ title, number: true, cell: (f) => percent(f[field] / total) });
  const functionColumns = [{ title: 'Function', cell: (f) => h('code', {}, f.name) }, share('Own', 'flat_ns'), share('With callees', 'cumulative_ns')];
  return [
    columns(
      h('div', { class: 'padded shares' },
        h('p', { class: 'note' }, `${milliseconds(total / 1e6)} of CPU time in ${seconds} s`),
        shards.map(({ name, ns }) => bar(name, ns / total, percent(ns / total)))),
      table(functionColumns, functions.filter((f) => f.flat_ns > 0).slice(0, topFunctions), {})),
    h('div', { class: 'padded' }, flameGraph(flame)),
  ];
}
