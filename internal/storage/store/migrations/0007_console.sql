-- Browsers that are signed in, and links that sign one in.
CREATE TABLE sessions (
    hash    TEXT PRIMARY KEY, -- SHA-256 of its secret
    token   TEXT NOT NULL,    -- the hash of the token whose powers it has
    once    BOOLEAN NOT NULL, -- it is a link
    ends_at BIGINT NOT NULL
);

-- Updates that a person has turned down for an agent.
CREATE TABLE declined (
    agent  TEXT NOT NULL,
    name   TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (agent, name, digest)
);
