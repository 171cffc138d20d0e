// Addresses of pages, which are those of RabbitMQ's dashboard: #/queues/%2F/orders.

const address = (...parts) => `#/${parts.map(encodeURIComponent).join('/')}`;

// exchangeInPath returns the name that stands for an exchange in an address or in the API.
export const exchangeInPath = (name) => name || 'amq.default';

export const queueAddress = (vhost, name) => address('queues', vhost, name);
export const exchangeAddress = (vhost, name) => address('exchanges', vhost, exchangeInPath(name));
export const connectionAddress = (name) => address('connections', name);

export function currentRoute() {
  const [path, ...query] = location.hash.replace(/^#\/?/, '').split('?');
  return { parts: path.split('/').map(decode), query: new URLSearchParams(query.join('?')) };
}

function decode(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part; // typed with a bare percent sign
  }
}

// setQuery records a page's state in its address, for reloads and the back button.
export function setQuery(values) {
  history.replaceState(null, '', `${location.hash.split('?')[0]}?${new URLSearchParams(values)}`);
}
