import { get, setLogin } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { form, input } from '../parts/form.js';
import { notice } from '../parts/layout.js';

// loginPage calls enter with the user once the broker has accepted a login. reason is why the last one ended.
export function loginPage(enter, reason) {
  const explanation = h('div', { role: 'alert' }, reason && notice('warn', reason));
  const controls = [
    input('User', 'user', { autocomplete: 'username', autocapitalize: 'none', required: true }),
    input('Password', 'password', { type: 'password', autocomplete: 'current-password' }),
    explanation,
  ];

  async function logIn(login) {
    explanation.remove();
    setLogin(login);
    try {
      enter(await get('api/access'));
    } catch (error) {
      setLogin(null);
      throw error.kind === 'not_authorised' ? new Error('This user needs a tag, such as management, to use the dashboard.') : error;
    }
  }

  return h('main', { class: 'login' },
    h('img', { src: 'assets/logo.svg', alt: '' }),
    h('h1', {}, 'Log in to Warren'),
    h('div', { class: 'card' }, form(controls, h('button', { class: 'primary' }, 'Log in'), logIn)));
}
