// Light or dark: the system's choice until the user makes another. Changes raise `themechange` on
// the window.

const KEY = "gfxprof-theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (system.matches ? "dark" : "light");

/** @param {string} theme */
function show(theme) {
  document.documentElement.dataset.theme = theme;
  dispatchEvent(new Event("themechange"));
}

/** Mail previews and strict privacy settings forbid storage. */
function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}

export function followTheme() {
  const update = () => show(storage()?.getItem(KEY) ?? systemTheme());
  system.addEventListener("change", update);
  update();
}

export function toggleTheme() {
  const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  if (theme === systemTheme()) storage()?.removeItem(KEY);
  else storage()?.setItem(KEY, theme);
  show(theme);
}
