-- One row for each day, so that the table grows with time and not with traffic.
CREATE TABLE loads (
    agent   TEXT NOT NULL,
    name    TEXT NOT NULL,
    digest  TEXT NOT NULL,   -- empty if the skill's files could not be read
    day     BIGINT NOT NULL, -- since 1970, in UTC
    times   BIGINT NOT NULL,
    last_at BIGINT NOT NULL,
    PRIMARY KEY (agent, name, digest, day)
);
