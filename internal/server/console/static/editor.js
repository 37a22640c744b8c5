import { fieldsOf } from "./forms.js";
import { debouncedFetcher, showError } from "./parts.js";

const CHECK_DELAY_MS = 250;

// Drafts, which are the editor's fields in local storage

export const ALL_DRAFTS = "draft:";
const OWN_DRAFTS = `${ALL_DRAFTS}${document.body.dataset.person}/`;

// The fields "over" and "force" are a yes to replacing another's version, or to a finding. Each holds
// only on the page that shows what it agrees to.
const UNSTORED_FIELDS = ["csrf", "back", "once", "over", "force"];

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
export function draftKeys(prefix) {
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
export function deleteDraft(key) {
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

  for (const field of form.querySelectorAll("input:not([name=csrf], [name=back], [name=once]), textarea")) {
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
export function startEditor(form) {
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

/** Deletes the drafts of whoever was signed in before, and the draft that has just been saved. */
export function deleteObsoleteDrafts() {
  if (!document.body.dataset.person) return;

  for (const key of draftKeys(ALL_DRAFTS)) {
    if (!key.startsWith(OWN_DRAFTS)) deleteDraft(key);
  }
  const saved = document.querySelector("[data-saved]")?.getAttribute("data-saved");
  if (saved) deleteDraft(OWN_DRAFTS + saved);
}
