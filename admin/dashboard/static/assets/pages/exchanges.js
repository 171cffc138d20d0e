import { exchangeInWords } from '../lib/words.js';
import { badge, exchangeLink, heading } from '../parts/layout.js';
import { inScope, searchableList, vhostColumn } from '../parts/list.js';
import { figure } from '../parts/table.js';

export function exchangesPage(context) {
  const columns = [
    { title: 'Name', sort: 'name', cell: (x) => [exchangeLink(x.vhost, x.name), exchangeTraits(x)] },
    vhostColumn(context),
    { title: 'Type', sort: 'type', cell: (x) => x.type },
    { title: 'Behaviour', minor: true, cell: exchangeInWords },
    { title: 'Policy', cell: (x) => x.policy },
    { title: 'Delayed', number: true, sort: 'messages_delayed', cell: (x) => 'messages_delayed' in x && figure(x.messages_delayed) },
  ];
  return [heading('Exchanges'), searchableList(context, 'exchanges', inScope(context, 'exchanges'), { columns })];
}

export const exchangeTraits = (exchange) =>
  [!exchange.durable && 'transient', exchange.internal && 'internal', exchange.auto_delete && 'auto-delete'].filter(Boolean).map((trait) => badge(trait));
