// Fetching and showing parts of pages.

/**
 * Returns a function that fetches a page after a delay. Each call aborts the call before it.
 * The function resolves to undefined if it was aborted, or if the gateway does not answer.
 * @param {number} delayMs
 * @returns {(url: string, init?: RequestInit) => Promise<Document | undefined>}
 */
export function debouncedFetcher(delayMs) {
  let controller = new AbortController();

  return async (url, init) => {
    controller.abort();
    controller = new AbortController();
    const { signal } = controller;
    await new Promise((resolve) => setTimeout(resolve, delayMs));

    try {
      const response = await fetch(url, { ...init, signal });
      return new DOMParser().parseFromString(await response.text(), "text/html");
    } catch {
      if (!signal.aborted) showError("The gateway does not answer. Check that it runs, and try again.");
      return undefined;
    }
  };
}

/** @param {string} message */
export function showError(message) {
  const notice = document.createElement("div");
  notice.className = "notice bad floating";
  notice.textContent = message;
  document.getElementById("notice")?.replaceChildren(notice);
}

/**
 * Replaces the content of some elements with that of the same IDs in a fetched page.
 * @param {Document} page
 * @param {string[]} ids
 * @returns {boolean} false, with nothing replaced, if the page lacks any of the IDs
 */
export function replaceParts(page, ids) {
  if (!ids.every((id) => page.getElementById(id))) return false;

  for (const id of ids) {
    const content = page.getElementById(id)?.childNodes ?? [];
    document.getElementById(id)?.replaceChildren(...content);
  }
  localizeTimes();
  addCloseButton();
  return true;
}

/** Shows times in the reader's zone. */
export function localizeTimes() {
  for (const time of document.querySelectorAll("time")) {
    const moment = new Date(time.dateTime);
    time.textContent = moment.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  }
}

/** Lets the reader close the notice, if there is one. */
export function addCloseButton() {
  const notice = document.querySelector("#notice .notice:not(:has(.quiet))");
  if (!notice) return;

  const button = document.createElement("button");
  button.className = "quiet";
  button.textContent = "✕";
  button.ariaLabel = "Close";
  button.addEventListener("click", () => notice.remove());
  notice.append(button);
}

/**
 * Fills in a part of the page that is slow to make, from the address in its data-load.
 * @param {HTMLElement} part
 */
export async function loadLater(part) {
  const placeholder = part.firstElementChild;
  placeholder?.replaceChildren("Asking the sources…");

  const page = await debouncedFetcher(0)(part.dataset.load ?? "");
  if (page && replaceParts(page, [part.id])) {
    // What was found may have changed the inbox's count, and may itself have parts that are slow.
    const inbox = '.side a[href$="/inbox"]';
    document.querySelector(inbox)?.replaceChildren(...(page.querySelector(inbox)?.childNodes ?? []));
    for (const inner of part.querySelectorAll("[data-load]")) {
      if (inner instanceof HTMLElement) void loadLater(inner);
    }
    return;
  }

  const reason = page?.querySelector(".empty p")?.textContent;
  placeholder?.replaceChildren(reason ?? "Reload to try again.");
}
