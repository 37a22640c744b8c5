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
  form.addEventListener("input", async () => {
    const url = `?${new URLSearchParams([...fieldsOf(form)].filter(([, value]) => value))}`;
    const page = await get(url);
    if (!page) return;
    history.replaceState(null, "", url);
    if (!adopt(page, form.dataset.live ?? "")) location.reload();
  });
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
 * @param {(storage: Storage) => string | null | void} use
 */
function stored(use) {
  try {
    return use(localStorage) ?? null;
  } catch {
    return null;
  }
}

/**
 * Checks the editor's text as it is typed, and keeps it until it has been saved.
 * @param {HTMLFormElement} form
 */
function edit(form) {
  const key = `draft:${form.dataset.key}`;
  const typed = () => String(new URLSearchParams([...fieldsOf(form)].filter(([name]) => name !== "csrf" && name !== "back")));
  const keep = () => stored((storage) => storage.setItem(key, typed()));
  const post = latest(250);
  const check = async () => {
    if (!fieldsOf(form).get("name")) return;
    const page = await post(form.dataset.check ?? "", { method: "POST", body: fieldsOf(form) });
    if (page?.querySelector("main")) say("You are signed out. What you type is kept in this browser; reload to sign in.");
    else if (page) document.getElementById("report")?.replaceChildren(...page.body.childNodes);
  };

  const draft = stored((storage) => storage.getItem(key));
  const banner = document.getElementById("restored");
  if ("typed" in form.dataset) {
    keep();
  } else if (draft && draft !== typed() && banner) {
    // With the version that it was typed over, so that a save still notices another's change.
    const values = new URLSearchParams(draft);
    for (const field of form.querySelectorAll("input:not([name=csrf], [name=back]), textarea")) {
      if (field instanceof HTMLInputElement && field.type === "checkbox") field.checked = values.has(field.name);
      else if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) field.value = values.get(field.name) ?? "";
    }
    banner.hidden = false;
    banner.querySelector("button")?.addEventListener("click", () => {
      stored((storage) => storage.removeItem(key));
      location.assign(location.href);
    });
  }
  if (!("typed" in form.dataset)) void check();
  form.addEventListener("input", () => {
    keep();
    void check();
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

for (const form of document.forms) {
  if (form.dataset.live) searchAsTyped(form);
  if (form.dataset.check) edit(form);
  if ("submit" in form.dataset) form.addEventListener("change", () => form.requestSubmit());
}
for (const element of document.querySelectorAll("[data-load], [data-saved]")) {
  if (!(element instanceof HTMLElement)) continue;
  if (element.dataset.load) void loadLater(element);
  else stored((storage) => storage.removeItem(`draft:${element.dataset.saved}`));
}
document.addEventListener("submit", submitInPlace);
document.addEventListener("keydown", shortcut);
enliven();
