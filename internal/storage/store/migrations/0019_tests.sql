-- What 'knack test' found. The store does not read the JSON, which has a version of its own.
CREATE TABLE test_results (
    id       TEXT NOT NULL PRIMARY KEY,
    agent    TEXT NOT NULL,
    skill    TEXT NOT NULL,
    digest   TEXT NOT NULL,
    at       BIGINT NOT NULL,
    summary  TEXT NOT NULL, -- JSON
    attempts TEXT NOT NULL  -- JSON, with the transcripts
);
CREATE INDEX test_results_by_skill ON test_results (skill, at);

-- Single runs, kept for a while so that a test can resume, and can reuse a baseline.
CREATE TABLE test_runs (
    id      TEXT NOT NULL PRIMARY KEY, -- a hash of all that the run depended on
    at      BIGINT NOT NULL,
    content TEXT NOT NULL              -- JSON
);
