-- The shelves that lie in the database. The content is in an archive.
CREATE TABLE registry (
    shelf      TEXT NOT NULL,
    path       TEXT NOT NULL,
    tree       TEXT NOT NULL,
    origin     TEXT NOT NULL, -- JSON, as in changes
    facts      TEXT NOT NULL, -- JSON: what a listing needs of the header
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (shelf, path)
);

CREATE TABLE pins (
    shelf TEXT NOT NULL,
    name  TEXT NOT NULL,
    PRIMARY KEY (shelf, name)
);

CREATE TABLE assignments (
    agent      TEXT NOT NULL, -- or *
    skill      TEXT NOT NULL, -- a path of the system shelf
    enabled    BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (agent, skill)
);

CREATE INDEX assignments_by_skill ON assignments (skill);

CREATE TABLE tokens (
    id         TEXT PRIMARY KEY,
    hash       TEXT NOT NULL, -- SHA-256
    role       TEXT NOT NULL,
    agent      TEXT NOT NULL, -- empty for an admin's
    created_at BIGINT NOT NULL
);

ALTER TABLE agents ADD COLUMN sandbox TEXT NOT NULL DEFAULT ''; -- JSON, or empty

-- The revision at which each thing that servers keep in memory last changed.
CREATE TABLE revisions (
    topic    TEXT NOT NULL,
    item     TEXT NOT NULL,
    revision BIGINT NOT NULL,
    PRIMARY KEY (topic, item)
);

CREATE INDEX revisions_in_order ON revisions (revision);

CREATE TABLE audit (
    id     BIGINT PRIMARY KEY,
    at     BIGINT NOT NULL,
    actor  TEXT NOT NULL,
    action TEXT NOT NULL,
    detail TEXT NOT NULL
);

-- What replicas must share of an agent's conversations: its activity, the strangers'
-- skills that it has read, and the offers that it has had.
CREATE TABLE traces (
    agent TEXT NOT NULL,
    kind  TEXT NOT NULL,
    item  TEXT NOT NULL,
    at    BIGINT NOT NULL,
    PRIMARY KEY (agent, kind, item)
);

INSERT INTO counters (name, value) VALUES ('revision', 0), ('audit', 0);
