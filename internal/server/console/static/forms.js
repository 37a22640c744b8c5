// Forms that are sent without leaving the page.

import { debouncedFetcher, replaceParts } from "./parts.js";

const SEARCH_DELAY_MS = 80;

/**
 * Returns what a form would post.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} [submitter]
 */
export function fieldsOf(form, submitter) {
  const entries = [...new FormData(form, submitter)];
  return new URLSearchParams(entries.map(([name, value]) => [name, String(value)]));
}

/**
 * Refreshes the element that the form's data-live names as the reader types.
 * @param {HTMLFormElement} form
 */
export function searchAsTyped(form) {
  const fetchPage = debouncedFetcher(SEARCH_DELAY_MS);
  const resultsId = form.dataset.live ?? "";
  const results = document.getElementById(resultsId);
  let latestSearch = 0;

  form.addEventListener("input", async () => {
    const filled = [...fieldsOf(form)].filter(([, value]) => value);
    const url = `?${new URLSearchParams(filled)}`;
    latestSearch += 1;
    const thisSearch = latestSearch;

    results?.setAttribute("aria-busy", "true");
    const page = await fetchPage(url);
    if (thisSearch === latestSearch) results?.removeAttribute("aria-busy");
    if (!page) return;

    history.replaceState(null, "", url);
    if (!replaceParts(page, [resultsId])) location.reload();
  });
}

/**
 * Submits a form that has data-in-place without leaving the page, which keeps the scroll position and the focus.
 * The attribute has the IDs of the elements to refresh.
 * @param {SubmitEvent} event
 */
export async function submitInPlace(event) {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || !form.dataset.inPlace) return;
  event.preventDefault();

  const buttonId = event.submitter?.id ?? "";
  const body = fieldsOf(form, event.submitter);
  const page = await debouncedFetcher(0)(form.action, { method: "POST", body });
  if (page && !replaceParts(page, [...form.dataset.inPlace.split(" "), "notice"])) location.reload();

  document.querySelector("#notice .notice")?.classList.add("floating");
  document.getElementById(buttonId)?.focus();
}
