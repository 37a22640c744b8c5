-- What operators and hosts have asked of each agent's sandbox.
CREATE TABLE sandbox_requests (
    agent  TEXT PRIMARY KEY,
    asked  BIGINT NOT NULL,  -- counts the requests to check its content
    adopt  BIGINT NOT NULL,  -- the last of those that also takes it over
    place  TEXT NOT NULL DEFAULT '', -- the sandbox that that one meant
    paused BOOLEAN NOT NULL,
    home   TEXT NOT NULL DEFAULT ''  -- where it last pulled into
);

-- What has reached it. No row has a list of skills: that is worked out anew for each sync.
CREATE TABLE deliveries (
    agent     TEXT PRIMARY KEY,
    sent      BIGINT NOT NULL,  -- the highest revision that ever left
    delivered BIGINT NOT NULL,  -- the last that arrived
    sum       TEXT NOT NULL,    -- a hash of its skills
    place     TEXT NOT NULL,    -- the sandbox that it arrived in
    answered  BIGINT NOT NULL,  -- the last request that was met
    dirty     BOOLEAN NOT NULL, -- a sync has failed, or not ended
    state     TEXT NOT NULL,
    error     TEXT NOT NULL,
    note      TEXT NOT NULL,
    at        BIGINT NOT NULL
);

INSERT INTO counters (name, value) VALUES ('installation', 0); -- a random number, once one is needed

-- One row: the folder that a SQLite file was last opened in.
CREATE TABLE homes (
    path TEXT NOT NULL
);
