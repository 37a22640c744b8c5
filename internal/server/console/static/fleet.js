// The fleet's pages.

import { debouncedFetcher, showError } from "./parts.js";

const SUGGESTION_DELAY_MS = 80;

/**
 * Fills the list of a field that has data-suggest with what that address suggests for the typed text.
 * It listens on the document, since a search may replace the field.
 */
export function suggestAsTyped() {
  const fetchOptions = debouncedFetcher(SUGGESTION_DELAY_MS);

  /** @param {Event} event */
  async function suggest(event) {
    const field = event.target;
    if (!(field instanceof HTMLInputElement) || !field.dataset.suggest) return;

    const page = await fetchOptions(`${field.dataset.suggest}?${new URLSearchParams({ q: field.value })}`);
    if (page) field.list?.replaceChildren(...page.querySelectorAll("datalist > option"));
  }

  document.addEventListener("input", suggest);
  document.addEventListener("focusin", suggest);
}

/**
 * Drops the second click of a double click on an assignment. The first may have moved another row under the pointer.
 * @param {MouseEvent} event
 */
export function ignoreSecondClick(event) {
  if (event.detail > 1 && event.target instanceof Element && event.target.matches(".choices button")) {
    event.preventDefault();
  }
}

/** Fills in the numbers of the overview, if the page has one. Its links stay, since one may have the focus. */
export async function loadCounts() {
  const overview = document.querySelector("[data-counts]");
  if (!(overview instanceof HTMLElement)) return;

  const page = await debouncedFetcher(0)(overview.dataset.counts ?? "");
  const counted = [...(page?.querySelectorAll(".counts strong") ?? [])];
  if (page && counted.length === 0) showError("The sandboxes could not be counted. Reload to try again.");

  overview.querySelectorAll("strong").forEach((placeholder, i) => placeholder.replaceWith(counted[i] ?? placeholder));
}
