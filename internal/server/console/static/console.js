// Conveniences over pages that work without them. All that is shown is rendered by the server.

/**
 * Returns a function that fetches a page after a pause, and drops any fetch that it supersedes.
 * @param {number} pause
 * @returns {(url: string, init?: RequestInit) => Promise<Document | undefined>}
 */
function latest(pause) {
  let running = new AbortController();
  return async (url, init) => {
    running.abort();
    const { signal } = (running = new AbortController());
    await new Promise((resume) => setTimeout(resume, pause));
    try {
      const response = await fetch(url, { ...init, signal });
      return new DOMParser().parseFromString(await response.text(), "text/html");
    } catch {
      if (!signal.aborted) say("The gateway does not answer. Check that it runs, and try again.");
      return undefined;
    }
  };
}

/** @param {string} message */
function say(message) {
  const notice = Object.assign(document.createElement("div"), { className: "notice bad", textContent: message });
  document.getElementById("notice")?.replaceChildren(notice);
}

/**
 * Gives elements the content of their namesakes in another page, and reports whether that had them all.
 * @param {Document} page
 * @param {string[]} ids
 */
function adopt(page, ...ids) {
  if (!ids.every((id) => page.getElementById(id))) return false;
  for (const id of ids) document.getElementById(id)?.replaceChildren(...(page.getElementById(id)?.childNodes ?? []));
  enliven();
  return true;
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} [submitter]
 */
function fieldsOf(form, submitter) {
  return new URLSearchParams([...new FormData(form, submitter)].map(([name, value]) => [name, String(value)]));
}

/** Shows times in the reader's zone, and lets a notice be closed. */
function enliven() {
  for (const time of document.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  }
  const notice = document.querySelector("#notice .notice:not(:has(.quiet))");
  const close = Object.assign(document.createElement("button"), { className: "quiet", textContent: "✕", ariaLabel: "Close" });
  close.addEventListener("click", () => notice?.remove());
  notice?.append(close);
}

/** @param {HTMLFormElement} form */
function searchAsTyped(form) {
  const get = latest(80);
  const results = document.getElementById(form.dataset.live ?? "");
  let asked = 0;
  form.addEventListener("input", async () => {
    const url = `?${new URLSearchParams([...fieldsOf(form)].filter(([, value]) => value))}`;
    const mine = ++asked;
    results?.setAttribute("aria-busy", "true");
    const page = await get(url);
    if (mine === asked) results?.removeAttribute("aria-busy");
    if (!page) return;
    history.replaceState(null, "", url);
    if (!adopt(page, form.dataset.live ?? "")) location.reload();
  });
}

/**
 * Goes at once to an agent that the pointer chose. Keys pass each agent on their way, so they end with Enter or Go.
 * @param {HTMLFormElement} form
 */
function switchAgents(form) {
  const go = form.querySelector("button");
  if (!go) return;
  let byKey = false;
  go.hidden = true;
  form.addEventListener("pointerdown", () => (byKey = false));
  form.addEventListener("keydown", (event) => {
    byKey = true;
    if (event.key !== "Enter" || go.hidden) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("change", () => (byKey ? (go.hidden = false) : form.requestSubmit()));
}

/**
 * Keeps the place, and the focus, in a long form.
 * @param {SubmitEvent} event
 */
async function submitInPlace(event) {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || !form.dataset.inPlace) return;
  event.preventDefault();
  const focused = event.submitter?.closest("td")?.querySelector("button")?.id ?? "";
  const { scrollLeft } = form;
  const page = await latest(0)(form.action, { method: "POST", body: fieldsOf(form, event.submitter) });
  if (page && !adopt(page, form.dataset.inPlace, "notice")) location.reload();
  const button = document.getElementById(focused);
  button?.closest("form")?.scrollTo({ left: scrollLeft });
  button?.focus();
}

/**
 * Runs something that needs storage, which a browser may refuse or have filled.
 * @template T
 * @param {(storage: Storage) => T} use
 */
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

const ownDrafts = `draft:${document.body.dataset.person}/`;

/** @param {string} prefix */
function draftsUnder(prefix) {
  return stored((storage) => Object.keys(storage).filter((key) => key.startsWith(prefix))) ?? [];
}

/** @param {string} key */
function draftAt(key) {
  return new URLSearchParams(stored((storage) => storage.getItem(key)) ?? "");
}

/** @param {string[]} keys */
function forget(...keys) {
  for (const key of keys) stored((storage) => storage.removeItem(key));
}

/**
 * Links to the agent's other new skills, which may be open in other tabs.
 * @param {HTMLElement} list
 * @param {string} key
 */
function offerDrafts(list, key) {
  for (const draft of draftsUnder(key.slice(0, key.lastIndexOf("/") + 1)).filter((other) => other !== key).map(draftAt)) {
    const href = `?${new URLSearchParams({ draft: draft.get("draft") ?? "" })}`;
    list.firstElementChild?.append(Object.assign(document.createElement("a"), { href, textContent: draft.get("name") || "one with no name" }));
    list.hidden = false;
  }
}

/**
 * Fills the form with a draft, and with the version that it was typed over, so that a save still notices another's change.
 * @param {HTMLFormElement} form
 * @param {URLSearchParams} draft
 */
function restore(form, draft) {
  if (draft.has("raw") !== fieldsOf(form).has("raw")) {
    location.replace(location.pathname + (draft.has("raw") ? "?raw" : ""));
    return;
  }
  for (const field of form.querySelectorAll("input:not([name=csrf], [name=back]), textarea")) {
    if (field instanceof HTMLInputElement && field.type === "checkbox") field.checked = draft.has(field.name);
    else if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) field.value = draft.get(field.name) ?? "";
  }
  document.getElementById("restored")?.removeAttribute("hidden");
}

/**
 * Checks the editor's text as it is typed, and keeps it until it has been saved or cancelled.
 * @param {HTMLFormElement} form
 */
function edit(form) {
  const key = ownDrafts + form.dataset.key;
  // A yes to replacing another's version, or to a finding, holds only on the page that shows it.
  const typed = () => String(new URLSearchParams([...fieldsOf(form)].filter(([name]) => !["csrf", "back", "over", "force"].includes(name))));
  const keep = () => stored((storage) => storage.setItem(key, typed()));
  const post = latest(250);
  const check = async () => {
    if (!fieldsOf(form).get("name")) return;
    const page = await post(form.dataset.check ?? "", { method: "POST", body: fieldsOf(form) });
    if (page?.querySelector("main")) say("You are signed out. What you type is kept in this browser; reload to sign in.");
    else if (page) document.getElementById("report")?.replaceChildren(...page.body.childNodes);
  };

  const draft = draftAt(key);
  const others = document.getElementById("drafts");
  if (others) offerDrafts(others, key);
  history.replaceState(null, "", form.action); // so that reloading finds this draft
  if (form.dataset.typed === undefined) {
    if (draft.size > 0 && String(draft) !== typed()) restore(form, draft);
    void check();
  } else if (form.dataset.typed) {
    keep();
  } else {
    forget(key);
  }
  form.addEventListener("input", () => {
    keep();
    void check();
  });
  document.querySelector("#restored button")?.addEventListener("click", () => {
    forget(key);
    location.assign(location.href);
  });
  document.getElementById("cancel")?.addEventListener("click", () => forget(key));
  document.getElementById("name")?.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    document.getElementById("description")?.focus();
  });
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const typing = event.target instanceof Element && event.target.matches("input, textarea, select");
  const search = document.getElementById("q");
  const editor = document.querySelector("form#editor");
  if (event.key === "/" && !typing && search) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "s" && (event.ctrlKey || event.metaKey) && editor instanceof HTMLFormElement) {
    event.preventDefault();
    editor.requestSubmit();
  } else if (event.key === "Escape") {
    document.getElementById("notice")?.replaceChildren();
  }
}

/** @param {HTMLElement} part */
async function loadLater(part) {
  part.firstElementChild?.replaceChildren("Asking the sources…");
  const page = await latest(0)(part.dataset.load ?? "");
  if (!page || !adopt(page, part.id)) part.firstElementChild?.replaceChildren(page?.querySelector(".empty p")?.textContent ?? "Reload to try again.");
}

if (document.body.dataset.person) forget(...draftsUnder("draft:").filter((key) => !key.startsWith(ownDrafts)));
for (const element of document.querySelectorAll("[data-load], [data-saved]")) {
  if (!(element instanceof HTMLElement)) continue;
  if (element.dataset.load) void loadLater(element);
  else forget(ownDrafts + element.dataset.saved);
}
for (const form of document.forms) {
  if (form.dataset.live) searchAsTyped(form);
  if (form.dataset.check) edit(form);
  if (form.matches(".switcher")) switchAgents(form);
  if (form.matches(".leave")) form.addEventListener("submit", () => forget(...draftsUnder("draft:")));
}
document.addEventListener("submit", submitInPlace);
document.addEventListener("keydown", shortcut);
enliven();
