-- The registered skills, and the single versions, that no agent may have.
CREATE TABLE recalls (
    item    TEXT NOT NULL PRIMARY KEY, -- the skill's ID, and for one version @ and its digest
    content TEXT NOT NULL              -- JSON, as history keeps the kind "recall"
);
