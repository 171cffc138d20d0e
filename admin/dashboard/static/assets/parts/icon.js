// Line icons on a grid of 16.

import { svg } from '../lib/dom.js';

const outlines = {
  pulse: 'M1.5 8h3l2-5 3 10 2-5h3',
  queue: 'M2 4.5h12v7H2zM6 4.5v7M10 4.5v7',
  exchange: 'M1.5 8H6l4-4h4M6 8l4 4h4M12.5 2l2 2-2 2M12.5 10l2 2-2 2',
  plug: 'M6 1.5v3M10 1.5v3M4 4.5h8v3a4 4 0 0 1-8 0zM8 11.5v3',
  sliders: 'M2 5h6M12 5h2M2 11h2M8 11h6M8 5a2 2 0 1 0 4 0 2 2 0 1 0-4 0M4 11a2 2 0 1 0 4 0 2 2 0 1 0-4 0',
  theme: 'M13.5 9.5a5.8 5.8 0 1 1-7-7 5 5 0 0 0 7 7z',
  leave: 'M6 2.5H3v11h3M6.5 8H14M11 5l3 3-3 3',
  search: 'M2.5 7a4.5 4.5 0 1 0 9 0 4.5 4.5 0 1 0-9 0M10.5 10.5l3 3',
  warning: 'M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1',
  info: 'M2 8a6 6 0 1 0 12 0A6 6 0 1 0 2 8M8 7.5V11M8 5v.1',
  cycle: 'M5.5 2.5l-3 3 3 3M2.5 5.5H10a3.75 3.75 0 0 1 0 7.5H6',
};

export const icon = (name) => svg('svg', { class: 'icon', viewBox: '0 0 16 16', 'aria-hidden': 'true' }, svg('path', { d: outlines[name] }));
