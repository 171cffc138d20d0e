// Numbers as text.

const formatter = (options) => new Intl.NumberFormat('en', options).format;

export const count = formatter({ maximumFractionDigits: 0 });
export const compact = formatter({ notation: 'compact', maximumSignificantDigits: 3 });
export const percent = formatter({ style: 'percent', maximumFractionDigits: 1 });
const short = formatter({ maximumSignificantDigits: 3 });

export const rate = (perSecond) => `${compact(Math.round(perSecond * 10) / 10)}/s`;
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`;
export const moment = (ms) => new Date(ms).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export function bytes(n) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.max(0, units.findLastIndex((_, i) => n >= 1024 ** i));
  const scaled = n / 1024 ** power;
  return `${scaled < 100 ? short(scaled) : count(scaled)} ${units[power]}`;
}

const timeUnits = [['d', 86_400_000], ['h', 3_600_000], ['min', 60_000], ['s', 1000], ['ms', 1]];

// duration is exact unless it is given fewer parts: "1 min 30 s".
export function duration(ms, mostParts = timeUnits.length) {
  const parts = timeUnits
    .map(([unit, size], i) => [Math.floor(ms % (timeUnits[i - 1]?.[1] ?? Infinity) / size), unit])
    .filter(([n]) => n > 0);
  return parts.slice(0, mostParts).flat().join(' ') || '0 ms';
}

export const milliseconds = (ms) => `${short(ms)} ms`;

// field shows a value of an AMQP table.
export const field = (value) => (typeof value === 'string' ? value : JSON.stringify(value));

export const exchangeName = (name) => name || '(default)';
