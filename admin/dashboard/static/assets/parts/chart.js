// A chart of the last minutes. Pointing at it shows the values of that moment.

import { h, show, svg } from '../lib/dom.js';
import { compact, duration } from '../lib/format.js';

const shortestSpan = 30_000;
const longestSpan = 300_000;
// Samples further apart than this are not joined: nobody was looking in between.
const longestGap = 65_000;

// chart returns {element, add(values)}. A series is {label, color}, and samples may be those of an earlier chart.
export function chart(series, format, samples = []) {
  const legend = h('ul', { class: 'legend' });
  const plot = h('div', { class: 'plot', 'aria-hidden': 'true' });
  const times = h('div', { class: 'times', 'aria-hidden': 'true' });
  let pointer; // from 0 to 1 across the plot

  function draw() {
    const latest = samples.at(-1);
    if (!latest) return;
    const span = Math.max(shortestSpan, latest.time - samples[0].time);
    const top = roundUp(Math.max(...samples.flatMap((sample) => sample.values)));
    const x = (sample) => 100 - (latest.time - sample.time) / span * 100;
    const y = (sample, i) => 100 - sample.values[i] / top * 100;
    const distance = (sample) => Math.abs(x(sample) - (pointer ?? 1) * 100);
    const chosen = samples.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    show(legend, series.map(({ label, color }, i) =>
      h('li', { style: { '--series': `var(--${color})` } }, h('span', {}, label), h('strong', {}, format(chosen.values[i])))));
    show(plot,
      [1, 0.5, 0].map((share) => h('span', { class: 'level', style: { bottom: `${share * 100}%` } }, h('span', {}, compact(top * share)))),
      svg('svg', { viewBox: '0 0 100 100', preserveAspectRatio: 'none' },
        series.map(({ color }, i) => svg('g', { style: { '--series': `var(--${color})` } },
          unbroken(samples).map((run) => curve(run.map((sample) => [x(sample), y(sample, i)]))),
          svg('path', { class: 'point', d: `M${x(chosen)} ${y(chosen, i)}h0` }))).reverse(),
        pointer !== undefined && svg('path', { class: 'cursor', d: `M${x(chosen)} 0V100` })));
    show(times, h('span', {}, `${duration(Math.round(span / 1000) * 1000)} ago`), h('span', {}, new Date(chosen.time).toLocaleTimeString()));
  }

  plot.onpointermove = plot.onpointerleave = (event) => {
    const { left, width } = plot.getBoundingClientRect();
    pointer = event.type === 'pointermove' ? (event.clientX - left) / width : undefined;
    draw();
  };

  function add(values) {
    const time = Date.now();
    samples.push({ time, values });
    samples.splice(0, samples.findIndex((sample) => time - sample.time <= longestSpan));
    draw();
  }

  return { element: h('div', { class: 'chart' }, legend, plot, times), add };
}

// roundUp returns a round number, with a whole half, to be the top of an axis.
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, value)));
  return [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10].map((step) => step * power).find((top) => top >= value && top % 2 === 0);
}

function unbroken(samples) {
  const runs = [];
  samples.forEach((sample, i) => {
    if (i === 0 || sample.time - samples[i - 1].time > longestGap) runs.push([]);
    runs.at(-1).push(sample);
  });
  return runs;
}

function curve(points) {
  const line = `M${points.map((point) => point.map((n) => n.toFixed(2))).join('L')}`;
  return [svg('path', { class: 'area', d: `${line}V100H${points[0][0]}z` }), svg('path', { class: 'line', d: line })];
}
