// Where drafts are stored. Only drafts.js uses this.
//
// A draft's text is in local storage, which outlives a crash and a closed tab. Which draft a tab is
// working on is in session storage, which no other tab sees.

/**
 * @typedef {object} Draft
 * @property {1} version of this format
 * @property {string} id
 * @property {string} subject what it is a draft of, such as "ops/skills/deploy"
 * @property {string} address of the page that edits it
 * @property {string} stamp changes with every edit
 * @property {number} time of the last edit
 * @property {[string, string][]} fields
 */

const PREFIX = `draft:${document.body.dataset.person}/`;

/**
 * Runs something that needs storage, which a browser may refuse or have filled.
 * @template T
 * @param {() => T} use
 * @returns {T | undefined} undefined if the storage failed
 */
function attempt(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}

/** Returns text that no other tab will choose. crypto.randomUUID would need HTTPS. */
export function uniqueText() {
  return crypto.getRandomValues(new Uint32Array(3)).join("-");
}

/**
 * Reads a draft of the first release, which stored the editor's fields as a query under the draft's subject.
 * @param {string} id
 * @param {string} stored
 * @returns {Draft}
 */
function upgrade(id, stored) {
  const fields = new URLSearchParams(stored);
  const [agent, kind] = id.split("/");
  const page = kind === "new" ? "new" : `skills/${encodeURIComponent(fields.get("name") ?? "")}/edit`;

  return {
    version: 1,
    id,
    subject: kind === "new" ? `${agent}/new` : id,
    address: `/console/agents/${agent}/${page}${fields.has("raw") ? "?raw" : ""}`,
    stamp: uniqueText(),
    time: Date.now(),
    fields: [...fields],
  };
}

/**
 * @param {string} id
 * @returns {Draft | undefined}
 */
function readDraft(id) {
  const stored = attempt(() => localStorage.getItem(PREFIX + id));
  if (!stored) return undefined;
  return stored.startsWith("{") ? attempt(() => JSON.parse(stored)) : upgrade(id, stored);
}

/** Returns the drafts of the person who is signed in, the latest first. */
export function allDrafts() {
  const keys = attempt(() => Object.keys(localStorage)) ?? [];
  const ids = keys.filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length));
  const drafts = ids.flatMap((id) => readDraft(id) ?? []);
  return drafts.sort((a, b) => b.time - a.time);
}

/**
 * @param {Draft} draft
 * @returns {boolean} whether it is stored
 */
export function writeDraft(draft) {
  const isStored = attempt(() => {
    localStorage.setItem(PREFIX + draft.id, JSON.stringify(draft));
    return true;
  });
  return isStored ?? false;
}

/** @param {Draft} draft */
export function deleteDraft(draft) {
  attempt(() => localStorage.removeItem(PREFIX + draft.id));
}

/**
 * Returns the draft of a subject that this tab is working on.
 * @param {string} subject
 */
export function tabsDraft(subject) {
  const id = attempt(() => sessionStorage.getItem(PREFIX + subject));
  return id ? readDraft(id) : undefined;
}

/**
 * Has this tab work on a draft.
 * @param {Draft} draft
 */
export function claimDraft(draft) {
  attempt(() => sessionStorage.setItem(PREFIX + draft.subject, draft.id));
}

/**
 * Has this tab leave its draft of a subject, which stays stored.
 * @param {string} subject
 */
export function releaseDraft(subject) {
  attempt(() => sessionStorage.removeItem(PREFIX + subject));
}
