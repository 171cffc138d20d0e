import { path } from '../lib/api.js';
import { h, show } from '../lib/dom.js';
import { count, exchangeName } from '../lib/format.js';
import { exchangeInWords } from '../lib/words.js';
import { bindingsCard } from '../parts/bindings.js';
import { button, card, columns, facts, fields, heading } from '../parts/layout.js';
import { publishDialog } from '../parts/publish.js';
import { exchangeTraits } from './exchanges.js';

export function exchangePage(context, vhost, nameInPath) {
  const url = path`api/exchanges/${vhost}/${nameInPath}`;
  const name = nameInPath === 'amq.default' ? '' : nameInPath;
  const about = h('p', { class: 'about' });
  const details = h('div', { class: 'padded' });

  const refresh = context.poll(async (get) => {
    const exchange = await get(url);
    show(about, `Exchange in vhost ${vhost}`, exchangeTraits(exchange));
    show(details,
      name === '' && h('p', { class: 'note' }, 'Sends each message to the queue that its routing key names.'),
      exchangeInWords(exchange),
      facts([
        ['Type', exchange.type],
        ['Delayed', 'messages_delayed' in exchange && `${count(exchange.messages_delayed)} waiting`],
        ['Arguments', fields(exchange.arguments)],
        ['Policy', exchange.policy && h('a', { href: '#/policies' }, exchange.policy)],
      ]));
  }, { shortest: 2000 });

  return [
    heading(exchangeName(name), about, button('Publish', () => publishDialog(context, { vhost, exchange: name }, refresh), 'primary')),
    card('Behaviour', details),
    name !== '' && columns(
      bindingsCard(context, 'Bindings from this exchange', `${url}/bindings/source`, 'destination'),
      bindingsCard(context, 'Bindings to this exchange', `${url}/bindings/destination`, 'source')),
  ];
}
