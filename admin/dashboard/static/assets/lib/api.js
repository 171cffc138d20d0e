// Requests to the broker, as the user who has logged in. Paths are relative, so a proxy may add a prefix.

const loginKey = 'warren-login';
let loginRefused = () => {};

// ApiError has the status and the `error` of a refusal. `lost` means that the broker did not answer.
class ApiError extends Error {
  constructor(message, { status, kind, lost = false }) {
    super(message);
    Object.assign(this, { status, kind, lost });
  }
}

export const hasLogin = () => sessionStorage.getItem(loginKey) !== null;

// setLogin keeps a login for as long as the tab lives, or forgets it.
export function setLogin(login) {
  if (!login) {
    sessionStorage.removeItem(loginKey);
    return;
  }
  const bytes = new TextEncoder().encode(`${login.user}:${login.password}`);
  sessionStorage.setItem(loginKey, btoa(String.fromCharCode(...bytes)));
}

export function whenLoginRefused(handler) {
  loginRefused = handler;
}

// path is a template tag that escapes the names in it: path`api/queues/${vhost}/${name}`.
export function path(texts, ...names) {
  const dots = names.find((name) => name === '.' || name === '..');
  if (dots) throw new Error(`A browser cannot ask for the name "${dots}": it reads it as a step in the path.`);
  return String.raw(texts, ...names.map(encodeURIComponent));
}

// request returns the response if it is a success, and throws otherwise.
export async function request(method, url, { query = {}, body, signal } = {}) {
  const search = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined)));
  const headers = { Authorization: `Basic ${sessionStorage.getItem(loginKey)}`, 'X-Requested-With': 'Warren' };
  const response = await fetch(search ? `${url}?${search}` : url, { method, headers, signal, body: JSON.stringify(body) })
    .catch(() => null);
  if (!response || response.status === 502 || response.status === 504) {
    throw new ApiError('The broker does not answer.', { lost: true });
  }
  if (!response.ok) throw await refusal(response);
  return response;
}

async function refusal(response) {
  const text = await response.text();
  const { error: kind, reason } = response.headers.get('Content-Type') === 'application/json' ? JSON.parse(text) : { reason: text };
  if (kind === 'not_authorized') {
    loginRefused();
    return new ApiError('Wrong user or password. The user guest logs in only from the broker’s own machine.', { status: 401, kind });
  }
  const message = kind === 'Object Not Found' ? 'This does not exist, or no longer does.' : reason || response.statusText;
  return new ApiError(message, { status: response.status, kind });
}

export const get = async (url, query) => (await request('GET', url, { query })).json();

// parseExact is JSON.parse, but keeps the digits of integers past 2^53, which headers often hold.
export const parseExact = (text) => JSON.parse(text, (_, value, context) =>
  (Number.isInteger(value) && !Number.isSafeInteger(value) && context ? JSON.rawJSON(context.source) : value));

// jsonLines yields the objects of a streamed answer as they come.
export async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (rest + part.value).split('\n');
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}
