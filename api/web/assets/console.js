// What makes the console quicker: results while typing, parts that keep themselves
// up to date, and keys. Every page works without it.
//
// The server renders everything. A part marked data-swap is replaced by the part
// with its id in a fresh copy of the page, every so often if it is also data-live.

const typingPause = 60;
const busyPause = 700;
const calmPause = 2000;
const patience = 30000;

/** Fresh parts get this again, so that one in which nothing is new is the same. */
const formToken = document.querySelector("[name=csrf]")?.getAttribute("value") ?? "none";

/** @type {AbortController | undefined} The one refresh that may still land. */
let underWay;

/** When the browser last set out for another page, which no refresh may then cut short. */
let leftAt = -Infinity;
const leaving = () => performance.now() - leftAt < patience;

/**
 * @param {string} url
 * @returns {Promise<boolean>} whether the page now shows url
 */
async function refresh(url) {
  underWay?.abort();
  const own = (underWay = new AbortController());
  try {
    const response = await fetch(url, { headers: { "Inseam-Live": formToken }, signal: AbortSignal.any([own.signal, AbortSignal.timeout(patience)]) });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (response.status >= 500) throw new Error(response.statusText);
    const parts = [...document.querySelectorAll("[data-swap]")];
    if (response.redirected || !response.ok || parts.some((part) => !fresh.getElementById(part.id))) {
      if (!leaving()) location.assign(url); // The whole page tells why: signed out, say.
      return false;
    }
    showOutage(false);
    document.title = fresh.title;
    for (const part of parts) swap(part, /** @type {Element} */ (fresh.getElementById(part.id)));
    return true;
  } catch {
    if (!own.signal.aborted && !leaving()) showOutage(true);
    return false;
  } finally {
    if (underWay === own) underWay = undefined;
  }
}

/**
 * @param {boolean} out
 * @returns {void}
 */
function showOutage(out) {
  /** @type {HTMLElement} */ (document.getElementById("unreachable")).hidden = !out;
}

/**
 * Keeps the focus on the same link or button, if that is still there.
 * @param {Element} part
 * @param {Element} fresh
 * @returns {void}
 */
function swap(part, fresh) {
  part.classList.remove("outdated");
  if (!fresh.hasAttribute("data-live")) part.removeAttribute("data-live");
  if (part.innerHTML === fresh.innerHTML) return;
  const focused = controls(part).find((control) => control === document.activeElement);
  part.replaceChildren(...fresh.childNodes);
  if (focused) controls(part).find((control) => control.cloneNode().isEqualNode(focused.cloneNode()))?.focus({ preventScroll: true });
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
  // Nothing may move while a person selects, ticks or aims at a button.
  const inUse = getSelection()?.type === "Range" || part.querySelector(":checked, :is(button, input):hover");
  if (!document.hidden && !underWay && !inUse && !part.matches(".outdated")) {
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
    const asking = refresh(url.href);
    const own = underWay;
    if (await asking) history.replaceState(null, "", url);
    else if (!own?.signal.aborted) {
      // What is shown answers another question.
      for (const part of document.querySelectorAll("[data-swap]")) part.classList.add("outdated");
      clearTimeout(timer);
      timer = setTimeout(ask, calmPause);
    }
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
  const links = /** @type {HTMLElement[]} */ ([...list.querySelectorAll(list.getAttribute("data-walk") || "a")]);
  const stops = box ? [box, ...links] : links;
  // After Enter or Back nothing has the focus. A long list of folders is then scrolled as usual.
  if (!stops.includes(target) && !(target === document.body && box && stops.length > 1)) return;
  event.preventDefault();
  stops[Math.max(stops.indexOf(target), 0) + step]?.focus();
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

/**
 * @param {Event} event
 * @returns {void}
 */
function pickAll(event) {
  const all = /** @type {HTMLInputElement} */ (event.target);
  if (!all.hasAttribute("data-pick-all")) return;
  for (const box of document.getElementsByName("pick")) /** @type {HTMLInputElement} */ (box).checked = all.checked;
}

/**
 * Shows the words after a picture in its place, if it fails to load.
 * @param {HTMLImageElement} picture
 * @returns {void}
 */
function explainFailure(picture) {
  picture.decode().catch(() => {
    picture.hidden = true;
    /** @type {HTMLElement} */ (picture.nextElementSibling).hidden = false;
  });
}

document.querySelectorAll("form[data-instant]").forEach((form) => answerAtOnce(/** @type {HTMLFormElement} */ (form)));
document.addEventListener("keydown", onKey);
document.addEventListener("submit", showBusy);
document.addEventListener("change", pickAll);
addEventListener("beforeunload", () => (leftAt = performance.now()));
document.querySelectorAll("img[data-fallible]").forEach((picture) => explainFailure(/** @type {HTMLImageElement} */ (picture)));
setTimeout(keepLive, document.querySelector("[data-unfinished]") ? 0 : busyPause);
