// Shows the login form or, once there is a user, the page that the address names.

import { get, hasLogin, setLogin, whenLoginRefused } from './lib/api.js';
import { restoreTheme } from './lib/theme.js';
import { loginPage } from './pages/login.js';
import { openShell } from './shell.js';

const root = document.getElementById('app');
let session = null;

function enter(user) {
  session = new AbortController();
  openShell(root, user, session.signal, () => leave());
}

function leave(reason) {
  session?.abort();
  session = null;
  setLogin(null);
  document.title = 'Log in · Warren';
  root.replaceChildren(loginPage(enter, reason));
  root.querySelector('input').focus();
}

restoreTheme();
whenLoginRefused(() => session && leave('The broker no longer accepts your login.'));
if (hasLogin()) get('api/access').then(enter, (error) => leave(error.message));
else leave();
