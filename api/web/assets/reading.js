// Moving through a document: from match to match, by its outline, and the name of the
// page or section that is in view. Without a script, each of these loads a page.

const text = /** @type {HTMLElement} */ (document.getElementById("text"));
const count = document.querySelector("[data-match-count]");
const place = /** @type {HTMLElement} */ (document.querySelector("[data-in-view]"));
const firstPlace = place.textContent;
const entries = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".outline a")]);
const firstLine = Number(text.dataset.first);
const lastLine = Number(text.dataset.last);
const partial = document.querySelector("a[data-step]") !== null;
/** How far below the top of the window the bar that stays there ends, with a margin. */
const barHeight = 110;

/** The number of the match that was last gone to. */
let current = [...text.querySelectorAll("mark")].findIndex((mark) => mark.id === "hit");

/** @returns {void} */
function showCurrent() {
  const marks = text.querySelectorAll("mark");
  marks.forEach((mark, n) => mark.classList.toggle("current", n === current));
  if (count) count.textContent = (current < 0 ? `Matches: ${marks.length}` : `Match ${current + 1} of ${marks.length}`) + (partial ? " here" : "");
}

/**
 * Past the last match that is shown, a link leads to the next one in the document.
 * @param {HTMLElement} control
 * @param {Event} event
 * @returns {void}
 */
function step(control, event) {
  const marks = text.querySelectorAll("mark");
  const next = current + Number(control.dataset.step);
  if (!marks[next] && control.matches("a")) return;
  event.preventDefault();
  current = next < 0 ? marks.length - 1 : next % marks.length;
  marks[current]?.scrollIntoView({ block: "center" });
  showCurrent();
}

/** @returns {HTMLElement[]} */
function blocks() {
  return /** @type {HTMLElement[]} */ ([...text.querySelectorAll("[data-line]")]);
}

/**
 * @param {HTMLElement} entry
 * @param {Event} event
 * @returns {void}
 */
function goToSection(entry, event) {
  const line = Number(entry.dataset.line);
  const block = blocks().find((other) => Number(other.dataset.line) >= line);
  if (!block || line < firstLine || line > lastLine) return;
  event.preventDefault();
  block.scrollIntoView();
}

/** @returns {void} */
function showPlace() {
  const passed = (/** @type {Element} */ element) => element.getBoundingClientRect().top < barHeight;
  const line = Number(blocks().findLast(passed)?.dataset.line ?? firstLine);
  const entry = entries.findLast((other) => Number(other.dataset.line) <= line);
  for (const other of entries) other.ariaCurrent = other === entry ? "location" : null;
  const dividers = /** @type {HTMLElement[]} */ ([...text.querySelectorAll("[data-place]")]);
  place.textContent = (dividers.length ? dividers.findLast(passed)?.dataset.place : entry?.textContent) ?? firstPlace;
  place.hidden = place.textContent === place.previousElementSibling?.textContent;
}

for (const control of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-step]"))) {
  control.hidden = false;
  control.addEventListener("click", (event) => step(control, event));
}
for (const entry of entries) entry.addEventListener("click", (event) => goToSection(entry, event));
document.addEventListener("keydown", (event) => {
  const direction = { n: "1", p: "-1" }[event.key];
  if (event.ctrlKey || event.metaKey || event.altKey || /** @type {Element} */ (event.target).matches("input, textarea, select")) return;
  /** @type {HTMLElement | null} */ (document.querySelector(`[data-step="${direction}"]`))?.click();
});
addEventListener("scroll", showPlace, { passive: true });
addEventListener("resize", showPlace);
new MutationObserver(showCurrent).observe(text, { childList: true });
showCurrent();
showPlace();

const outline = /** @type {HTMLDetailsElement | null} */ (document.querySelector(".outline"));
const wide = matchMedia("(min-width: 62rem)");
if (outline) {
  wide.addEventListener("change", () => (outline.open = wide.matches));
  outline.open = wide.matches;
  outline.scrollTop = (entries.find((entry) => entry.ariaCurrent)?.offsetTop ?? 0) - outline.clientHeight / 3;
}
