// What makes the console quicker: results while typing, parts that keep themselves
// up to date, and keys. Every page works without it.
//
// The server renders everything. A part marked data-swap is replaced by the part
// with its id in a fresh copy of the page, every so often if it is also data-live.

const typingPause = 60;
const busyPause = 700;
const calmPause = 2000;

/** Fresh parts get this again, so that one in which nothing is new is the same. */
const formToken = document.querySelector("[name=csrf]")?.getAttribute("value") ?? "none";

/** @type {AbortController | undefined} The one refresh that may still land. */
let underWay;

/**
 * @param {string} url
 * @returns {Promise<boolean>} whether the page now shows url
 */
async function refresh(url) {
  underWay?.abort();
  const own = (underWay = new AbortController());
  try {
    const response = await fetch(url, { headers: { "Inseam-Live": formToken }, signal: own.signal });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (response.status >= 500) return false;
    if (response.redirected || !response.ok) {
      location.assign(url); // The whole page tells why: signed out, say.
      return false;
    }
    document.title = fresh.title;
    for (const part of document.querySelectorAll("[data-swap]")) swap(part, fresh.getElementById(part.id));
    return true;
  } catch {
    return false; // It was overtaken, or the server is restarting.
  } finally {
    if (underWay === own) underWay = undefined;
  }
}

/**
 * Keeps the focus on the link or button at the same position.
 * @param {Element} part
 * @param {Element | null} fresh
 * @returns {void}
 */
function swap(part, fresh) {
  if (!fresh) return;
  if (!fresh.hasAttribute("data-live")) part.removeAttribute("data-live");
  if (part.innerHTML === fresh.innerHTML) return;
  const focused = controls(part).findIndex((control) => control === document.activeElement);
  part.replaceChildren(...fresh.childNodes);
  controls(part)[focused]?.focus({ preventScroll: true });
}

/**
 * @param {Element} within
 * @returns {HTMLElement[]}
 */
function controls(within) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll("a, button")]);
}

/** @returns {Promise<void>} */
async function keepLive() {
  const part = document.querySelector("[data-live]");
  if (!part) return;
  const selecting = getSelection()?.type === "Range";
  if (!document.hidden && !underWay && !selecting) {
    // A value names the network, which another tab may have switched.
    const url = new URL(location.href);
    const network = part.getAttribute("data-live");
    if (network) url.searchParams.set("network", network);
    await refresh(url.href);
  }
  setTimeout(keepLive, document.querySelector(".busy, .signal") ? busyPause : calmPause);
}

/**
 * Shows a form's results as its fields change.
 * @param {HTMLFormElement} form
 * @returns {void}
 */
function answerAtOnce(form) {
  let timer = 0;
  const ask = async () => {
    const fields = [...new FormData(form)].map(([name, value]) => [name, String(value)]);
    fields.unshift(["key", document.documentElement.dataset.key ?? ""]); // The page's links depend on it.
    const url = new URL(form.action);
    url.search = new URLSearchParams(fields.filter(([, value]) => value)).toString();
    if (await refresh(url.href)) history.replaceState(null, "", url);
  };
  form.addEventListener("input", (event) => {
    clearTimeout(timer);
    if (!(/** @type {InputEvent} */ (event).isComposing)) timer = setTimeout(ask, typingPause);
  });
  form.addEventListener("compositionend", ask);
}

/**
 * The slash goes to the search box, and the arrows walk a list from there.
 * @param {KeyboardEvent} event
 * @returns {void}
 */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const target = /** @type {HTMLElement} */ (event.target);
  const box = /** @type {HTMLInputElement | null} */ (document.getElementById("q"));
  if (event.key === "Escape") document.querySelector(".menu[open]")?.removeAttribute("open");
  if (event.key === "/" && !target.matches("input, textarea, select")) {
    event.preventDefault();
    if (!box) return location.assign("/search");
    box.focus();
    return box.select();
  }
  const list = document.querySelector("[data-walk]");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!list || !step) return;
  const stops = box ? [box, ...controls(list)] : controls(list);
  if (!stops.includes(target)) return;
  event.preventDefault();
  stops[stops.indexOf(target) + step]?.focus();
}

/**
 * Says that a slow action is under way.
 * @param {SubmitEvent} event
 * @returns {void}
 */
function showBusy(event) {
  const button = event.submitter;
  if (!button?.dataset.busy || button.ariaDisabled) return;
  const label = button.textContent;
  button.textContent = button.dataset.busy;
  button.ariaDisabled = "true";
  addEventListener("pageshow", () => Object.assign(button, { textContent: label, ariaDisabled: null }), { once: true });
}

document.querySelectorAll("form[data-instant]").forEach((form) => answerAtOnce(/** @type {HTMLFormElement} */ (form)));
document.addEventListener("keydown", onKey);
document.addEventListener("submit", showBusy);
setTimeout(keepLive, busyPause);
