-- A skill that a run found idle. A later use outdates the mark.
CREATE TABLE stale (
    shelf TEXT NOT NULL,
    name  TEXT NOT NULL,
    at    BIGINT NOT NULL,
    PRIMARY KEY (shelf, name)
);

ALTER TABLE snapshots ADD COLUMN stale TEXT NOT NULL DEFAULT '{}'; -- JSON: the marks, by name

-- When each path was last given content, from the history that gc has forgotten.
CREATE TABLE touched (
    shelf TEXT NOT NULL,
    path  TEXT NOT NULL,
    at    BIGINT NOT NULL,
    PRIMARY KEY (shelf, path)
);

CREATE TABLE reports (
    id     BIGINT PRIMARY KEY,
    shelf  TEXT NOT NULL,
    report TEXT NOT NULL -- JSON that the store does not read
);

CREATE TABLE schedules (
    agent   TEXT NOT NULL,
    job     TEXT NOT NULL,
    paused  BOOLEAN NOT NULL,
    last_at BIGINT NOT NULL, -- of its last run or its first look; 0 before either
    PRIMARY KEY (agent, job)
);

-- One row: the time from which loads has every load.
CREATE TABLE loads_since (
    id BIGINT PRIMARY KEY,
    at BIGINT NOT NULL
);

INSERT INTO counters (name, value) VALUES ('reports', 0);
