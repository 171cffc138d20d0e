// Says in plain words what a queue's settings, an exchange's arguments or a policy's definition do.

import { h } from './dom.js';
import { bytes, duration, field, plural } from './format.js';

const name = (text) => h('code', {}, text === '' ? '""' : text);

const overflows = {
  'drop-head': 'drops the oldest when full',
  'reject-publish': 'refuses messages when full',
  'reject-publish-dlx': 'refuses and dead-letters messages when full',
};

function deadLetters(exchange, { 'dead-letter-routing-key': key }) {
  if (exchange === '' && key !== undefined) return ['dead letters go to queue ', name(key)];
  const target = exchange === '' ? 'the default exchange' : ['exchange ', name(exchange)];
  return ['dead letters go to ', target, key !== undefined && [' with key ', name(key)]];
}

// Each phrase takes its key's value and all the settings. They are said in this order.
const phrases = new Map(Object.entries({
  'message-ttl': (ms) => (ms === 0 ? 'messages expire unless delivered at once' : `messages expire after ${duration(ms)}`),
  'max-length': (n) => `holds at most ${plural(n, 'message')}`,
  'max-length-bytes': (n) => `holds at most ${bytes(n)}`,
  overflow: (mode) => overflows[mode],
  'delivery-limit': (n) => (n < 0 ? 'no limit on redeliveries' : `messages die after more than ${plural(n, 'return')}`),
  'dead-letter-exchange': deadLetters,
  'dead-letter-routing-key': (key, all) => !('dead-letter-exchange' in all) && ['dead letters get the key ', name(key)],
  'dead-letter-strategy': (strategy) => strategy === 'at-least-once' && 'dead letters are kept until a queue takes them',
  expires: (ms) => `deleted after ${duration(ms)} unused`,
  'max-priority': (n) => `priorities up to ${n}`,
  'single-active-consumer': () => 'one consumer at a time',
  'consumer-timeout': (ms) => `consumers must acknowledge within ${duration(ms)}`,
  'queue-mode': (mode) => mode === 'lazy' && 'lazy',
  'alternate-exchange': (exchange) => ['unroutable messages go to exchange ', name(exchange)],
}));

// inWords returns a list of phrases. A key that has none is shown as it is, and so is a value that is no scalar.
export function inWords(settings, vocabulary = phrases) {
  const hasPhrase = (key) => vocabulary.has(key) && key in settings && typeof settings[key] !== 'object';
  const known = [...vocabulary].filter(([key]) => hasPhrase(key)).map(([key, phrase]) => phrase(settings[key], settings));
  const others = Object.entries(settings).filter(([key]) => !hasPhrase(key)).map(([key, value]) => name(`${key}: ${field(value)}`));
  return h('ul', { class: 'words' }, [...known, ...others].filter(Boolean).map((phrase) => h('li', {}, phrase)));
}

// exchangeInWords explains only the arguments that have an effect: an exchange may be declared with any.
export function exchangeInWords(exchange) {
  const vocabulary = new Map([['alternate-exchange', phrases.get('alternate-exchange')]]);
  if (exchange.type === 'x-delayed-message') vocabulary.set('x-delayed-type', (type) => `delays messages, then routes as ${type}`);
  return inWords(exchange.arguments, vocabulary);
}

// deathReasons are the reasons in x-death, with their names here.
export const deathReasons = new Map([
  ['rejected', 'Rejected'], ['expired', 'Expired'], ['maxlen', 'Queue full'], ['delivery_limit', 'Delivery limit'],
]);
