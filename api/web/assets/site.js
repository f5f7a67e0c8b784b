// What needs a script: passkeys and copy buttons. Both stay hidden without one.
// It also spares a new tab on loopback from signing in again, and tells the server
// the browser's time zone.

/**
 * Asks the server for a challenge, and has the browser's authenticator answer it.
 * @param {HTMLFormElement} form
 * @returns {Promise<Credential | null>}
 */
async function ceremony(form) {
  const body = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  body.set("do", "begin-passkey");
  const response = await fetch(location.href, { method: "POST", body, headers: { Accept: "application/json" } });
  if (response.redirected) throw new Error("You were signed out. Reload this page.");
  const options = await response.json();
  if (!response.ok) throw new Error(options.error);
  return form.dataset.passkey === "create"
    ? navigator.credentials.create({ publicKey: PublicKeyCredential.parseCreationOptionsFromJSON(options) })
    : navigator.credentials.get({ publicKey: PublicKeyCredential.parseRequestOptionsFromJSON(options) });
}

/** @type {Record<string, string>} */
const explanations = {
  NotAllowedError: "No passkey was used. Try again when you are ready.",
  InvalidStateError: "This device has a passkey for you already.",
};

/**
 * @param {HTMLFormElement} form
 * @returns {void}
 */
function offerPasskey(form) {
  const problem = /** @type {HTMLElement} */ (form.querySelector("[role=alert]"));
  form.hidden = false;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    problem.hidden = true;
    try {
      form.credential.value = JSON.stringify(await ceremony(form));
      form.submit();
    } catch (error) {
      const { name, message } = /** @type {Error} */ (error);
      problem.textContent = explanations[name] ?? message;
      problem.hidden = false;
    }
  });
}

/**
 * @param {HTMLElement} button
 * @returns {void}
 */
function offerCopy(button) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.previousElementSibling?.textContent ?? "");
    button.textContent = "Copied";
  });
}

/**
 * Keeps the key of a locked cookie, and offers it to a page that came without it.
 * @returns {void}
 */
function keepKey() {
  const page = document.documentElement;
  if (page.dataset.key) localStorage.setItem("key", page.dataset.key);
  if (!page.hasAttribute("data-locked")) return;
  const key = localStorage.getItem("key");
  const url = new URL(location.href);
  if (!key || url.searchParams.get("key") === key) return page.removeAttribute("data-locked");
  url.searchParams.set("key", key);
  location.replace(url);
}

/**
 * Drops the second half of a double click, where the next page has come in between
 * and put another button under the pointer.
 * @param {MouseEvent} event
 * @returns {void}
 */
function dropSecondClick(event) {
  const button = /** @type {Element} */ (event.target).closest("form[method=post] button:not([type=button])");
  if (!button || event.detail === 0) return; // A key has no place.
  const [x, y] = JSON.parse(firstClick ?? "[]");
  if (performance.now() < doubleClickTime && Math.hypot(event.screenX - x, event.screenY - y) < doubleClickReach) event.preventDefault();
  else sessionStorage.setItem("click", JSON.stringify([event.screenX, event.screenY]));
}

const doubleClickTime = 1000;
const doubleClickReach = 6;
/** Where the click was that led to this page, until a key is pressed. */
let firstClick = sessionStorage.getItem("click");
sessionStorage.removeItem("click");
document.addEventListener("click", dropSecondClick);
document.addEventListener("keydown", () => (firstClick = null));

document.cookie = `inseam-zone=${encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone)}; path=/; max-age=31536000; samesite=lax`;
if (window.PublicKeyCredential?.parseRequestOptionsFromJSON) {
  document.querySelectorAll("form[data-passkey]").forEach(offerPasskey);
  document.querySelector("[data-passkey-missing]")?.remove();
}
if (navigator.clipboard) document.querySelectorAll("[data-copy]").forEach(offerCopy);
keepKey();
