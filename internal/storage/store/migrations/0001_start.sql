-- Every statement here runs on SQLite and on PostgreSQL. Times are Unix milliseconds.

CREATE TABLE operations (
    id     BIGINT PRIMARY KEY,
    token  TEXT NOT NULL UNIQUE, -- so that settling a crashed one twice records it once
    at     BIGINT NOT NULL,
    action TEXT NOT NULL,
    actor  TEXT NOT NULL,
    shelf  TEXT NOT NULL,
    lock_file TEXT NOT NULL,
    undoes BIGINT NOT NULL
);

CREATE TABLE changes (
    operation BIGINT NOT NULL REFERENCES operations (id) ON DELETE CASCADE,
    path      TEXT NOT NULL,
    name      TEXT NOT NULL,
    old_tree  TEXT NOT NULL, -- an archive's id, or empty
    new_tree  TEXT NOT NULL,
    old_origin TEXT NOT NULL, -- JSON: the receipt and the lock's entry
    new_origin TEXT NOT NULL,
    PRIMARY KEY (operation, path)
);

CREATE INDEX changes_by_name ON changes (name);

-- Outlives the operations, so that gc still finds every merge base.
CREATE TABLE shelves (
    shelf     TEXT NOT NULL,
    lock_file TEXT NOT NULL,
    PRIMARY KEY (shelf, lock_file)
);

CREATE TABLE grants (
    name   TEXT NOT NULL,
    digest TEXT NOT NULL,
    trust  TEXT NOT NULL,
    tree   TEXT NOT NULL,
    at     BIGINT NOT NULL,
    PRIMARY KEY (name, digest)
);

CREATE TABLE taps (
    name     TEXT PRIMARY KEY,
    source   TEXT NOT NULL,
    position BIGINT NOT NULL
);

CREATE TABLE snapshots (
    id     BIGINT PRIMARY KEY,
    at     BIGINT NOT NULL,
    shelf  TEXT NOT NULL,
    reason TEXT NOT NULL
);

CREATE TABLE snapshot_skills (
    snapshot BIGINT NOT NULL REFERENCES snapshots (id) ON DELETE CASCADE,
    path     TEXT NOT NULL,
    name     TEXT NOT NULL,
    tree     TEXT NOT NULL,
    origin   TEXT NOT NULL,
    PRIMARY KEY (snapshot, path)
);

CREATE TABLE agents (
    id TEXT PRIMARY KEY
);

CREATE TABLE agent_tools (
    agent TEXT NOT NULL REFERENCES agents (id) ON DELETE CASCADE,
    tool  TEXT NOT NULL,
    PRIMARY KEY (agent, tool)
);

CREATE TABLE counters (
    name  TEXT PRIMARY KEY,
    value BIGINT NOT NULL
);

INSERT INTO counters (name, value) VALUES ('operations', 0), ('snapshots', 0), ('taps', 0);
