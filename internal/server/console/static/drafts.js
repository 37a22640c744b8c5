// Drafts: the text of a form, kept in the browser until the server has it or the person discards it.
//
// A form or a textarea opts in with data-draft, whose value is the draft's subject. A draft belongs to the
// tab that it was typed in. Other tabs list it, and take it only when asked.
//
// Every edit gives a draft a new stamp, which its form sends along. The server names that stamp when it
// has saved the text, or shows it again. So only the very text that was sent is ever deleted or replaced.

import {
  allDrafts, claimDraft, deleteDraft, releaseDraft, tabsDraft, uniqueText, writeDraft,
} from "./draft-storage.js";
import { showError } from "./parts.js";

/** @typedef {import("./draft-storage.js").Draft} Draft */
/** @typedef {HTMLInputElement | HTMLTextAreaElement} Field */

// These belong to one showing of a page. "force" is a yes to the findings that the page showed.
const UNKEPT_FIELDS = ["csrf", "back", "once", "stamp", "force"];
const PROSE_FIELDS = ["description", "body", "document", "merged"];
// A textarea's draft keeps these fields of its form too. They say what the text was typed over.
const BASIS_FIELDS = "[name=shown], [name=fingerprint]";

/** @type {Keeper[]} one for each form or textarea of this page that has opted in */
const keepers = [];

/** Keeps the text of one form or textarea as its tab's draft. */
class Keeper {
  /** @type {Draft | undefined} */
  draft;
  /** The browser has refused to store the draft. */
  isUnstored = false;

  /** @param {HTMLFormElement | HTMLTextAreaElement} source */
  constructor(source) {
    this.source = source;
    this.subject = source.dataset.draft ?? "";
    this.address = addressOf(source);

    this.stampField = document.createElement("input");
    this.stampField.type = "hidden";
    this.stampField.name = "stamp";
    const form = source instanceof HTMLFormElement ? source : source.form;
    form?.append(this.stampField);
    form?.addEventListener("submit", () => {
      this.isUnstored = false; // the server is about to have the text
    });
  }

  /** @returns {Field[]} */
  fields() {
    if (this.source instanceof HTMLTextAreaElement) {
      const basis = /** @type {Iterable<Field>} */ (this.source.form?.querySelectorAll(BASIS_FIELDS) ?? []);
      return [this.source, ...basis];
    }

    const all = /** @type {NodeListOf<Field>} */ (this.source.querySelectorAll("input, textarea"));
    return [...all].filter((field) => !UNKEPT_FIELDS.includes(field.name));
  }

  /** @returns {[string, string][]} */
  values() {
    const sent = this.fields().filter((field) => !isCheckbox(field) || field.checked);
    return sent.map((field) => [field.name, field.value]);
  }

  start() {
    const earlier = tabsDraft(this.subject);
    const sentStamps = stampsIn(document.body.dataset.typed);

    if (earlier && sentStamps.includes(earlier.stamp)) {
      // The server has made this page from exactly that draft.
      this.keep();
      if (!this.isUnstored) deleteDraft(earlier);
    } else if (earlier && earlier.address !== this.address && this.source instanceof HTMLFormElement) {
      this.leaveFor(earlier);
      return;
    } else if (earlier) {
      this.restore(earlier);
    }

    this.source.addEventListener("input", () => this.keep());
    window.addEventListener("pagehide", () => this.store());
    window.addEventListener("pageshow", (event) => this.refreshIfRestored(event));
    window.addEventListener("beforeunload", (event) => {
      if (this.isUnstored) event.preventDefault();
    });
  }

  /**
   * Goes to the view that a draft was typed in, unless the browser is there already.
   * @param {Draft} draft
   */
  leaveFor(draft) {
    if (draft.address === location.pathname + location.search) {
      releaseDraft(this.subject);
      location.reload();
    } else {
      location.replace(draft.address);
    }
  }

  /**
   * Fills in a draft. That includes the version that it was typed over, so that a save still
   * notices another person's change.
   * @param {Draft} draft
   */
  restore(draft) {
    const before = JSON.stringify(this.values());
    const values = new Map(draft.fields);
    for (const field of this.fields()) {
      if (isCheckbox(field)) {
        field.checked = values.has(field.name);
      } else {
        field.value = values.get(field.name) ?? field.value;
      }
    }

    // A duplicated tab starts with the same draft, so each showing of a page goes on under an ID of its own.
    this.keep(draft.time, draft.stamp);
    if (!this.isUnstored) deleteDraft(draft);
    if (JSON.stringify(this.values()) !== before) this.announce();
  }

  announce() {
    const banner = element("p", "This is what you had typed, and not saved.");
    banner.className = "notice restored";

    const buttons = element("span");
    buttons.className = "actions";
    buttons.append(
      button("Set it aside", () => this.startAgain()),
      button("Discard it", () => this.discard() && this.startAgain()),
    );
    banner.append(buttons);
    this.source.before(banner);
  }

  /** Stores the fields as they are now. */
  keep(time = Date.now(), stamp = uniqueText()) {
    this.draft = {
      version: 1,
      id: this.draft?.id ?? uniqueText(),
      subject: this.subject,
      address: this.address,
      stamp,
      time,
      fields: this.values(),
    };
    this.stampField.value = this.draft.stamp;
    claimDraft(this.draft);

    const wasUnstored = this.isUnstored;
    this.isUnstored = !writeDraft(this.draft);
    if (this.isUnstored && !wasUnstored) {
      showError("This browser cannot keep a copy of what you type. Save before you leave this page.");
    }
  }

  /** Stores the draft again, since another tab may have taken it meanwhile. */
  store() {
    if (this.draft) writeDraft(this.draft);
  }

  /** Deletes the draft if the person agrees, and reports whether none is left. */
  discard() {
    if (!this.draft) return true;
    if (!confirm("Discard what you typed?")) return false;

    deleteDraft(this.draft);
    this.draft = undefined;
    this.isUnstored = false;
    return true;
  }

  startAgain() {
    releaseDraft(this.subject);
    location.assign(this.address);
  }

  /**
   * A page that Back brings out of the browser's memory may show text that has been saved since.
   * @param {PageTransitionEvent} event
   */
  refreshIfRestored(event) {
    if (!event.persisted || this.isUnstored) return;
    this.draft = undefined;
    location.reload();
  }
}

/**
 * Returns the address of the page that edits a form's or a textarea's text.
 * @param {HTMLFormElement | HTMLTextAreaElement} source
 */
function addressOf(source) {
  if (source instanceof HTMLFormElement) return source.getAttribute("action") || location.pathname;
  return source.form?.querySelector("[name=back]")?.getAttribute("value") || location.pathname;
}

/**
 * @param {Field} field
 * @returns {field is HTMLInputElement & {type: "checkbox"}}
 */
function isCheckbox(field) {
  return field.type === "checkbox";
}

/** @param {string | undefined} list separated by spaces */
function stampsIn(list) {
  return list?.split(" ").filter(Boolean) ?? [];
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {...(string | Node)} children
 */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/**
 * @param {string} label
 * @param {() => void} onClick
 */
function button(label, onClick) {
  const made = element("button", label);
  made.type = "button";
  made.addEventListener("click", onClick);
  return made;
}

/**
 * Returns one entry of the list of drafts. It has the text too, for a draft whose page no longer opens.
 * @param {Draft} draft
 */
function describeDraft(draft) {
  const values = new Map(draft.fields);
  const isNew = draft.subject.endsWith("/new");
  const name = values.get("name") || (isNew ? "with no name" : draft.subject.split("/").slice(2).join("/"));
  const title = isNew ? `A new skill, ${name}` : `An edit of ${name}`;

  const time = element("time");
  time.dateTime = new Date(draft.time).toISOString();
  time.className = "dim";

  const text = element("textarea", PROSE_FIELDS.flatMap((field) => values.get(field) || []).join("\n\n"));
  text.className = "code";
  text.rows = 8;
  text.readOnly = true;
  text.ariaLabel = title;

  const entry = element("div");
  const open = button("Open", () => {
    claimDraft(draft);
    location.assign(draft.address);
  });
  const discard = button("Discard", () => {
    if (!confirm(`Discard this draft? ${title}.`)) return;
    deleteDraft(draft);
    entry.remove();
  });

  const buttons = element("span", open, discard);
  buttons.className = "actions";
  const heading = element("div", element("span", element("strong", title), " ", time), buttons);
  heading.className = "title";
  entry.append(heading, element("details", element("summary", "Its text"), text));
  return entry;
}

/** Lists the drafts that the page asks for, other than those that it is editing. */
function listDrafts() {
  const list = document.getElementById("drafts");
  const wanted = list?.dataset.drafts;
  if (!list || !wanted) return;

  for (const draft of allDrafts()) {
    const isWanted = wanted.endsWith("/") ? draft.subject.startsWith(wanted) : draft.subject === wanted;
    if (!isWanted || keepers.some((keeper) => keeper.draft?.id === draft.id)) continue;
    list.append(describeDraft(draft));
    list.hidden = false;
  }
}

/** Deletes the drafts that the server says it has saved, and looks after those of this page. */
export function keepDrafts() {
  if (!document.body.dataset.person) return;

  const saved = stampsIn(document.querySelector("[data-saved]")?.getAttribute("data-saved") ?? undefined);
  for (const draft of allDrafts()) {
    if (saved.includes(draft.stamp)) deleteDraft(draft);
  }

  for (const found of document.querySelectorAll("[data-draft]")) {
    if (found instanceof HTMLFormElement || found instanceof HTMLTextAreaElement) keepers.push(new Keeper(found));
  }
  keepers.forEach((keeper) => keeper.start());
  listDrafts();

  document.querySelector("#editor #cancel")?.addEventListener("click", (event) => {
    if (!keepers.every((keeper) => keeper.discard())) event.preventDefault();
  });
}

/**
 * Deletes the person's drafts as they sign out, since someone else may use the browser next. It asks first.
 * @param {SubmitEvent} event
 */
export function confirmSignOut(event) {
  const drafts = allDrafts();
  if (drafts.length === 0) return;

  const what = drafts.length === 1 ? "a draft that is" : `${drafts.length} drafts that are`;
  if (!confirm(`This browser has ${what} not saved. Sign out, and discard that text?`)) {
    event.preventDefault();
    return;
  }
  drafts.forEach(deleteDraft);
  for (const keeper of keepers) keeper.draft = undefined;
}
