// Conveniences over pages that work without them. The server renders all that is shown.
// Pages opt in with data attributes, which start() at the end of this file looks for.

const SEARCH_DELAY_MS = 80;
const CHECK_DELAY_MS = 250;

// Fetching and showing parts of pages

/**
 * Returns a function that fetches a page after a delay. Each call aborts the call before it.
 * The function resolves to undefined if it was aborted, or if the gateway does not answer.
 * @param {number} delayMs
 * @returns {(url: string, init?: RequestInit) => Promise<Document | undefined>}
 */
function debouncedFetcher(delayMs) {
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
function showError(message) {
  const notice = document.createElement("div");
  notice.className = "notice bad";
  notice.textContent = message;
  document.getElementById("notice")?.replaceChildren(notice);
}

/**
 * Replaces the content of some elements with that of the same IDs in a fetched page.
 * @param {Document} page
 * @param {string[]} ids
 * @returns {boolean} false, with nothing replaced, if the page lacks any of the IDs
 */
function replaceParts(page, ids) {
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
function localizeTimes() {
  for (const time of document.querySelectorAll("time")) {
    const moment = new Date(time.dateTime);
    time.textContent = moment.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  }
}

/** Lets the reader close the notice, if there is one. */
function addCloseButton() {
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
async function loadLater(part) {
  const placeholder = part.firstElementChild;
  placeholder?.replaceChildren("Asking the sources…");

  const page = await debouncedFetcher(0)(part.dataset.load ?? "");
  if (page && replaceParts(page, [part.id])) return;

  const reason = page?.querySelector(".empty p")?.textContent;
  placeholder?.replaceChildren(reason ?? "Reload to try again.");
}

// Forms

/**
 * Returns what a form would post.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} [submitter]
 */
function fieldsOf(form, submitter) {
  const entries = [...new FormData(form, submitter)];
  return new URLSearchParams(entries.map(([name, value]) => [name, String(value)]));
}

/**
 * Refreshes the element that the form's data-live names as the reader types.
 * @param {HTMLFormElement} form
 */
function searchAsTyped(form) {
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
 * Goes at once to an agent that the pointer chose. Arrow keys pass each agent on their way, so a
 * choice by keyboard ends with Enter or the Go button.
 * @param {HTMLFormElement} form
 */
function switchAgents(form) {
  const goButton = form.querySelector("button");
  if (!goButton) return;
  goButton.hidden = true;

  let usingKeyboard = false;
  form.addEventListener("pointerdown", () => {
    usingKeyboard = false;
  });
  form.addEventListener("keydown", (event) => {
    usingKeyboard = true;
    if (event.key !== "Enter" || goButton.hidden) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("change", () => {
    if (usingKeyboard) {
      goButton.hidden = false;
    } else {
      form.requestSubmit();
    }
  });
}

/**
 * Submits a form that has data-in-place without leaving the page, which keeps the scroll position and the focus.
 * @param {SubmitEvent} event
 */
async function submitInPlace(event) {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || !form.dataset.inPlace) return;
  event.preventDefault();

  const switchId = event.submitter?.closest("td")?.querySelector("button")?.id ?? "";
  const { scrollLeft } = form;
  const body = fieldsOf(form, event.submitter);
  const page = await debouncedFetcher(0)(form.action, { method: "POST", body });
  if (page && !replaceParts(page, [form.dataset.inPlace, "notice"])) location.reload();

  const newSwitch = document.getElementById(switchId);
  newSwitch?.closest("form")?.scrollTo({ left: scrollLeft });
  newSwitch?.focus();
}

// Drafts, which are the editor's fields in local storage

const ALL_DRAFTS = "draft:";
const OWN_DRAFTS = `${ALL_DRAFTS}${document.body.dataset.person}/`;

// The fields "over" and "force" are a yes to replacing another's version, or to a finding. Each holds
// only on the page that shows what it agrees to.
const UNSTORED_FIELDS = ["csrf", "back", "over", "force"];

/**
 * Runs something that needs storage, which a browser may refuse or have filled.
 * @template T
 * @param {(storage: Storage) => T} use
 * @returns {T | null} null if the storage failed
 */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

/** @param {string} prefix */
function draftKeys(prefix) {
  const keys = withStorage((storage) => Object.keys(storage)) ?? [];
  return keys.filter((key) => key.startsWith(prefix));
}

/** @param {string} key */
function readDraft(key) {
  return new URLSearchParams(withStorage((storage) => storage.getItem(key)) ?? "");
}

/** @param {HTMLFormElement} form */
function encodeDraft(form) {
  const stored = [...fieldsOf(form)].filter(([name]) => !UNSTORED_FIELDS.includes(name));
  return String(new URLSearchParams(stored));
}

/**
 * @param {string} key
 * @param {HTMLFormElement} form
 */
function writeDraft(key, form) {
  withStorage((storage) => storage.setItem(key, encodeDraft(form)));
}

/** @param {string} key */
function deleteDraft(key) {
  withStorage((storage) => storage.removeItem(key));
}

// The editor

/**
 * Links to the agent's other new skills, which may be open in other tabs.
 * @param {string} key of the draft on this page
 */
function offerOtherDrafts(key) {
  const list = document.getElementById("drafts");
  if (!list) return;

  const newSkills = key.slice(0, key.lastIndexOf("/") + 1);
  for (const otherKey of draftKeys(newSkills)) {
    if (otherKey === key) continue;
    const draft = readDraft(otherKey);

    const link = document.createElement("a");
    link.href = `?${new URLSearchParams({ draft: draft.get("draft") ?? "" })}`;
    link.textContent = draft.get("name") || "one with no name";
    list.firstElementChild?.append(link);
    list.hidden = false;
  }
}

/**
 * Fills the form with a draft. That includes the version that the draft was typed over, so that a
 * save still notices another person's change.
 * @param {HTMLFormElement} form
 * @param {URLSearchParams} draft
 */
function restoreDraft(form, draft) {
  const isFile = draft.has("raw");
  if (isFile !== fieldsOf(form).has("raw")) {
    location.replace(location.pathname + (isFile ? "?raw" : ""));
    return;
  }

  for (const field of form.querySelectorAll("input:not([name=csrf], [name=back]), textarea")) {
    if (field instanceof HTMLInputElement && field.type === "checkbox") {
      field.checked = draft.has(field.name);
    } else if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) {
      field.value = draft.get(field.name) ?? "";
    }
  }
  document.getElementById("restored")?.removeAttribute("hidden");
}

/**
 * Returns a function that has the server check the form, and shows the result.
 * @param {HTMLFormElement} form
 */
function draftChecker(form) {
  const fetchPage = debouncedFetcher(CHECK_DELAY_MS);

  return async () => {
    const body = fieldsOf(form);
    if (!body.get("name")) return;
    const page = await fetchPage(form.dataset.check ?? "", { method: "POST", body });
    if (!page) return;

    // The checks are a fragment, so a whole page is the sign-in page.
    if (page.querySelector("main")) {
      showError("You are signed out. What you type is kept in this browser; reload to sign in.");
      return;
    }
    document.getElementById("report")?.replaceChildren(...page.body.childNodes);
  };
}

/**
 * Checks the editor's text as it is typed, and keeps it until it has been saved or cancelled.
 * @param {HTMLFormElement} form
 */
function startEditor(form) {
  const key = OWN_DRAFTS + form.dataset.key;
  const check = draftChecker(form);

  offerOtherDrafts(key);
  history.replaceState(null, "", form.action); // so that reloading finds this draft

  // Only a form that came back from a post has data-typed, and that form is newer than any draft.
  if (form.dataset.typed === undefined) {
    const draft = readDraft(key);
    if (draft.size > 0 && String(draft) !== encodeDraft(form)) restoreDraft(form, draft);
    void check();
  } else if (form.dataset.typed === "edited") {
    writeDraft(key, form);
  } else {
    deleteDraft(key);
  }

  form.addEventListener("input", () => {
    writeDraft(key, form);
    void check();
  });
  document.querySelector("#restored button")?.addEventListener("click", () => {
    deleteDraft(key);
    location.assign(location.href);
  });
  document.getElementById("cancel")?.addEventListener("click", () => deleteDraft(key));

  // Enter in the name would save a skill that has nothing else yet.
  document.getElementById("name")?.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    document.getElementById("description")?.focus();
  });
}

// Every page

/** @param {KeyboardEvent} event */
function handleShortcut(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  const search = document.getElementById("q");
  const editor = document.querySelector("form#editor");

  if (event.key === "/" && !isTyping && search) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "s" && (event.ctrlKey || event.metaKey) && editor instanceof HTMLFormElement) {
    event.preventDefault();
    editor.requestSubmit();
  } else if (event.key === "Escape") {
    document.getElementById("notice")?.replaceChildren();
  }
}

/** Deletes the drafts of whoever was signed in before, and the draft that has just been saved. */
function deleteObsoleteDrafts() {
  if (!document.body.dataset.person) return;

  for (const key of draftKeys(ALL_DRAFTS)) {
    if (!key.startsWith(OWN_DRAFTS)) deleteDraft(key);
  }
  const saved = document.querySelector("[data-saved]")?.getAttribute("data-saved");
  if (saved) deleteDraft(OWN_DRAFTS + saved);
}

function start() {
  deleteObsoleteDrafts();

  for (const part of document.querySelectorAll("[data-load]")) {
    if (part instanceof HTMLElement) void loadLater(part);
  }
  for (const form of document.forms) {
    if (form.dataset.live) searchAsTyped(form);
    if (form.dataset.check) startEditor(form);
    if (form.matches(".switcher")) switchAgents(form);
    if (form.matches(".leave")) form.addEventListener("submit", () => draftKeys(ALL_DRAFTS).forEach(deleteDraft));
  }
  document.addEventListener("submit", submitInPlace);
  document.addEventListener("keydown", handleShortcut);

  localizeTimes();
  addCloseButton();
}

start();
