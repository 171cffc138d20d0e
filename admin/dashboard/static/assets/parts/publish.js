import { parseExact, path, request } from '../lib/api.js';
import { exchangeName } from '../lib/format.js';
import { exchangeInPath } from '../lib/route.js';
import { dialog, input, jsonObject, row, select, textarea } from './form.js';
import { toast } from './layout.js';

// publishDialog publishes one message to an exchange, with key as the suggested routing key.
export function publishDialog(context, { vhost, exchange, key = '' }, published) {
  const controls = [
    input('Routing key', 'routing_key', { value: key }),
    textarea('Body', 'payload', { rows: 5, autofocus: key !== '' }),
    row(
      select('Body is', 'payload_encoding', [['string', 'Text'], ['base64', 'Base64']]),
      select('Delivery mode', 'delivery_mode', [[2, 'Persistent'], [1, 'Transient']])),
    textarea('Headers', 'headers', { rows: 2, placeholder: '{"x-delay": 5000}' }),
    textarea('Other properties', 'others', { rows: 2, placeholder: '{"content_type": "application/json", "expiration": "60000"}' }),
  ];

  async function submit({ delivery_mode: mode, headers, others, ...message }) {
    const properties = { delivery_mode: Number(mode), ...jsonObject('Other properties', others, parseExact) };
    if (headers.trim()) properties.headers = jsonObject('Headers', headers, parseExact);
    const url = path`api/exchanges/${vhost}/${exchangeInPath(exchange)}/publish`;
    const { routed } = await (await request('POST', url, { body: { ...message, properties } })).json();
    if (!routed) throw new Error('No queue took the message: nothing is bound for it.');
    toast('Published.');
    published();
  }

  dialog(context, { title: `Publish to exchange ${exchangeName(exchange)}`, controls, action: 'Publish', submit });
}
