// Draws where a queue's dead letters go, as the broker's router finds it, and says where they are lost.

import { h, show } from '../lib/dom.js';
import { count, duration, exchangeName } from '../lib/format.js';
import { inWords } from '../lib/words.js';
import { icon } from './icon.js';
import { card, exchangeLink, notice, queueLink } from './layout.js';

const pause = 5000;
const mostFindings = 4;

export function deadLetterPath(context, queueURL, vhost) {
  const body = h('div', { class: 'padded' });
  const keys = h('datalist', { id: 'path-keys' });
  const key = h('input', { list: keys.id, spellcheck: 'false', autocomplete: 'off', oninput: () => refresh() });
  const chooser = h('label', { class: 'inline', hidden: true }, 'For routing key', key, keys);

  const refresh = context.poll(async (get) => {
    const { path, routing_keys: likely } = await get(`${queueURL}/dead-letter-path`, { routing_key: key.value || undefined });
    chooser.hidden = !path.next || 'dead-letter-routing-key' in path.settings;
    key.placeholder = likely[0];
    show(keys, likely.map((value) => h('option', { value })));
    show(body, path.next ? [drawing(path, vhost), findings(path)] : noPath(path));
  }, { shortest: pause });

  return card('Dead-letter path', body, chooser);
}

const code = (text) => h('code', {}, text || '""');

// dropsMessages reports whether a queue has no dead-letter exchange for messages that die by its own rules.
function dropsMessages({ settings }) {
  if (!settings || 'dead-letter-exchange' in settings) return false;
  const dropsWhenFull = ('max-length' in settings || 'max-length-bytes' in settings) && settings.overflow !== 'reject-publish';
  return dropsWhenFull || 'message-ttl' in settings || 'delivery-limit' in settings;
}

function noPath(queue) {
  const text = 'This queue has no dead-letter exchange, so a message that is rejected, expires or is pushed out is lost.';
  return dropsMessages(queue) ? notice('warn', text) : h('p', { class: 'note' }, text);
}

function drawing(origin, vhost) {
  function branch(stop) {
    const onward = [
      ...(stop.next ?? []).map(branch),
      stop.omitted && leaf('', 'and', `${count(stop.omitted)} more`),
      stop.end === 'unrouted' && leaf('bad', [icon('warning'), 'Lost'], 'no binding matches'),
      dropsMessages(stop) && leaf('warn', [icon('warning'), 'Lost'], 'if it dies here'),
    ].filter(Boolean);
    return h('li', { class: 'branch' }, stop.kind === 'queue' ? queueStop(stop, vhost, stop === origin) : exchangeStop(stop, vhost),
      onward.length > 0 && h('ul', { class: `onward ${stop.uncertain ? 'uncertain' : ''}` }, onward));
  }
  return h('div', { class: 'path', tabindex: 0, role: 'group', 'aria-label': 'Drawing of the path' }, h('ul', {}, branch(origin)));
}

const box = (style, kind, ...content) => h('div', { class: `stop ${style}` }, h('span', { class: 'kind' }, kind), content);

const leaf = (style, kind, text) => h('li', { class: 'branch' }, box(style, kind, text));

function queueStop({ name, end, settings }, vhost, isOrigin) {
  if (end === 'cycle') return box('warn', [icon('cycle'), 'Cycle, back to'], queueLink(vhost, name));
  if (end === 'repeated') return box('', [icon('queue'), 'Goes on as above'], queueLink(vhost, name));
  const limits = Object.entries(settings).filter(([key]) => /^(message-ttl|max-length|overflow|delivery-limit|expires)/.test(key));
  return box(isOrigin ? 'origin' : '', [icon('queue'), isOrigin ? 'This queue' : 'Queue'],
    isOrigin ? h('strong', {}, name) : queueLink(vhost, name), inWords(Object.fromEntries(limits)));
}

function exchangeStop({ name, end, type, alternate, routing_key: key }, vhost) {
  if (end === 'missing') return box('exchange bad', [icon('warning'), 'Lost: no such exchange'], h('strong', {}, name));
  return box('exchange', [icon('exchange'), alternate ? `Alternate, ${type}` : `Exchange, ${type}`],
    exchangeLink(vhost, name), h('span', { class: 'note' }, 'key ', code(key)));
}

// findings says in words what deserves attention in the drawing, the worst first.
function findings(origin) {
  const found = [];
  // from is the queue in which the letter last died.
  function visit(stop, from) {
    const said = finding(stop, from);
    if (said) found.push(said);
    stop.next?.forEach((next) => visit(next, stop.kind === 'queue' ? stop : from));
  }
  visit(origin, origin);
  const distinct = new Map(found.map((element) => [element.textContent, element]));
  const sorted = [...distinct.values()].sort((a, b) => b.matches('.bad') - a.matches('.bad'));
  const others = sorted.length - mostFindings;
  return [sorted.slice(0, mostFindings), others > 0 && h('p', { class: 'note' }, `The drawing shows ${count(others)} more.`)];
}

function finding(stop, from) {
  const name = code(exchangeName(stop.name));
  const kept = from.settings['dead-letter-strategy'] === 'at-least-once';
  const fate = ['Dead letters of ', code(from.name), kept ? ' are held there: ' : ' are lost: '];
  if (stop.end === 'missing') return notice('bad', fate, 'exchange ', name, ' does not exist.');
  if (stop.end === 'unrouted') return notice('bad', fate, 'exchange ', name, ' routes the key ', code(stop.routing_key), ' nowhere.');
  if (stop.end === 'cycle') {
    return notice('info', 'A letter goes back to ', name, ' only if a consumer rejected it on the way round. Any other is lost there, to end the cycle.');
  }
  if (stop.uncertain) return notice('info', 'Each letter’s properties decide which of the dashed ways it takes from ', name, ', if any.');
  if (dropsMessages(stop)) return notice('warn', 'Queue ', name, ' has limits but no dead-letter exchange, so letters that die there are lost.');
  if (stop !== from && stop.settings?.expires) return notice('warn', 'Queue ', name, ` is deleted with its letters after ${duration(stop.settings.expires)} unused.`);
  return null;
}
