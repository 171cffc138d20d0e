import { path, request } from '../lib/api.js';
import { h, show } from '../lib/dom.js';
import { inWords } from '../lib/words.js';
import { confirm, dialog, input, jsonObject, row, select, textarea } from '../parts/form.js';
import { button, card, heading, toast } from '../parts/layout.js';
import { inScope, pagedTable, vhostColumn } from '../parts/list.js';
import { countColumn } from '../parts/table.js';

const targets = new Map([
  ['queues', 'Queues'], ['classic_queues', 'Classic queues'], ['quorum_queues', 'Quorum queues'],
  ['exchanges', 'Exchanges'], ['all', 'Queues and exchanges'],
]);

// Keys that a definition can be started from, with a value to edit.
const examples = {
  'message-ttl': 60_000, 'max-length': 100_000, overflow: 'reject-publish',
  'dead-letter-exchange': '', 'dead-letter-routing-key': '', expires: 3_600_000, 'alternate-exchange': '',
};

export function policiesPage(context) {
  const { policymaker, administrator, vhosts } = context.user;
  return [
    heading('Policies', h('p', { class: 'about' }, 'Of the policies that match a name, the one with the highest priority applies.')),
    policyCard(context, { title: 'Policies', noun: 'policy', list: 'policies', editable: policymaker && vhosts.length > 0 }),
    policyCard(context, { title: 'Operator policies', noun: 'operator policy', list: 'operator-policies', editable: administrator }),
  ];
}

function policyCard(context, kind) {
  const url = (policy) => path`api/${kind.list}/${policy.vhost}/${policy.name}`;

  const remove = (policy) => confirm(context, 'Delete',
    [`Delete the ${kind.noun} `, h('strong', {}, policy.name), '? What it matches loses its settings at once.'],
    async () => {
      await request('DELETE', url(policy));
      toast(`Deleted ${policy.name}.`);
      list.change({});
    });

  const add = () => policyDialog(context, `Add ${kind.noun}`, async ({ vhost, name, ...body }) => {
    const { status, headers } = await request('PUT', url({ vhost, name }), { body });
    toast(`${status === 201 ? 'Added' : 'Replaced'} ${name}.${headers.has('Warren-Left-Out') ? ' Some of its keys have no effect in Warren.' : ''}`);
    list.change({});
  });

  const columns = [
    { title: 'Name', sort: 'name', cell: (p) => h('strong', {}, p.name) },
    vhostColumn(context),
    { title: 'Pattern', cell: (p) => h('code', {}, p.pattern) },
    { title: 'Applies to', cell: (p) => targets.get(p['apply-to']) ?? p['apply-to'] },
    { title: 'Effect', cell: (p) => inWords(p.definition) },
    countColumn('Priority', 'priority'),
    kind.editable && { title: 'Action', number: true, cell: (p) => h('button', { 'aria-label': `Delete ${p.name}`, onclick: () => remove(p) }, 'Delete') },
  ];
  const list = pagedTable(context, inScope(context, kind.list), { columns, key: (p) => `${p.vhost}\n${p.name}`, none: 'There are none.', pause: 5000 });
  return card(kind.title, list.element, kind.editable && button(`Add ${kind.noun}`, add));
}

function policyDialog(context, title, save) {
  const definition = textarea('Definition', 'definition', { rows: 5, required: true, placeholder: '{"message-ttl": 60000}', oninput: explain });
  const text = definition.querySelector('textarea');
  const effect = h('div', { class: 'padded effect' });

  // read returns null while the definition is half typed.
  function read() {
    try {
      return jsonObject('Definition', text.value);
    } catch {
      return null;
    }
  }

  function explain() {
    const plausible = ([key, value]) => !(key in examples) || typeof value === typeof examples[key];
    show(effect, inWords(Object.fromEntries(Object.entries(read() ?? {}).filter(plausible))));
  }

  function addKey(key) {
    const current = read();
    if (current) text.value = JSON.stringify({ ...current, [key]: current[key] ?? examples[key] }, null, 2);
    text.focus();
    explain();
  }

  const vhosts = context.vhost ? [context.vhost] : context.user.vhosts.toSorted();
  const controls = [
    row(input('Name', 'name', { required: true, hint: 'Replaces one of the same name.' }), select('Vhost', 'vhost', vhosts.map((name) => [name, name]))),
    row(
      input('Pattern', 'pattern', { required: true, placeholder: '^orders\\.' }),
      select('Applies to', 'apply-to', [...targets]),
      input('Priority', 'priority', { type: 'number', value: 0, required: true })),
    definition,
    h('div', { class: 'actions keys', role: 'group', 'aria-label': 'Add a key' }, Object.keys(examples).map((key) => button(key, () => addKey(key)))),
    effect,
  ];
  dialog(context, {
    title, controls, action: 'Save',
    submit: (values) => save({ ...values, priority: Number(values.priority), definition: jsonObject('Definition', values.definition) }),
  });
}
