// The fleet's forms.

import { debouncedFetcher } from "./parts.js";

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
