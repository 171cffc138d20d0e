// The theme is the system's until the user switches it, and again once they switch back.

const themeKey = 'warren-theme';

export function restoreTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(themeKey) ?? '';
}

export function toggleTheme() {
  const other = matchMedia('(prefers-color-scheme: dark)').matches ? 'light' : 'dark';
  if (localStorage.getItem(themeKey) === other) localStorage.removeItem(themeKey);
  else localStorage.setItem(themeKey, other);
  restoreTheme();
}
