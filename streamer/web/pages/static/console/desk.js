// What the console's panels share: the messages so far, and the way to act.

export const token = new URLSearchParams(location.search).get("token");
export const store = new Store();
export const rally = new Rally(store);
export const COLOURS = {
  accent: "#d9f94b",
  hot: "#ff6a3d",
  cool: "#35c4f0",
  surface: "#17345f",
  text: "#eef3fb",
};
const HEAD_COLOURS = ["#35c4f0", "#c58bff", "#ffb63d", "#43d98f", "#ff7eb6"];

export const headColour = (index) => HEAD_COLOURS[index % HEAD_COLOURS.length];
export const signed = (path, query = {}) =>
  `${path}?${new URLSearchParams(token ? { ...query, token } : query)}`;

/** In the config's order, then any other that steering reports. */
export function headNames() {
  const reported = store.all("head_mode").map((mode) => mode.head);
  const configured = store.newest("hello")?.heads.map((head) => head.name) ?? [];
  return configured.length ? configured : reported.sort();
}

let toastTimer;

function toast(text) {
  const box = document.getElementById("toast");
  box.textContent = text;
  box.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), 5000);
}

/** Resolves to whether the service took the call. If not, the operator is told. */
export async function call(path, parameters = {}) {
  try {
    const response = await fetch(signed(`api/${path}`), {
      method: "POST",
      body: JSON.stringify(parameters),
      signal: AbortSignal.timeout(5000),
    });
    if (!response.ok) toast((await response.json()).error);
    return response.ok;
  } catch {
    toast(`No answer from the service: “${path}” may not have been carried out.`);
    return false;
  }
}

export const press = (button, pressed) => button.setAttribute("aria-pressed", Boolean(pressed));
export const clone = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);

/** Follows the service's value, except while the operator is changing it. */
export function follow(control, value) {
  const typing = control.type === "text" && control === document.activeElement;
  if (!typing && !control.matches(":active") && !(clock() - control.touched < 1.5)) {
    if (control.value !== String(value)) control.value = value;
  }
}
document.addEventListener("input", (event) => (event.target.touched = clock()));

/** Replaces a list's [value, text] options only if they differ, so that an open list stays open. */
export function offer(select, options) {
  const key = JSON.stringify(options);
  if (select.offered === key) return;
  select.offered = key;
  select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
}

/** One child per key, made by `make` when first needed. */
export function keepChildren(parent, keys, make) {
  const known = parent.byKey ?? new Map();
  if (JSON.stringify([...known.keys()]) === JSON.stringify(keys)) return known;
  parent.byKey = new Map(keys.map((key) => [key, known.get(key) ?? make(key)]));
  parent.replaceChildren(...parent.byKey.values());
  return parent.byKey;
}

let loading = 0;

/** Loads a newer picture. A browser opens six connections, and STOP must find one free. */
export function refresh(image, kind, name, version) {
  const wanted = `${kind} ${name} ${version}`;
  const due = !(clock() - image.asked < 0.1 + 0.05 * loading);
  if (image.busy || image.version === wanted || loading >= 3 || !due || document.hidden) return;
  Object.assign(image, { busy: true, version: wanted, asked: clock() });
  loading++;
  image.onload = image.onerror = () => {
    image.busy = false;
    loading--;
  };
  image.src = signed(`pictures/${kind}/${encodeURIComponent(name)}`, { version });
}
