-- How many of a coding agent's own loads are in the table loads already, whether a hook counted them or its
-- transcripts did. On SQLite both tables here lie in the file of usage.
CREATE TABLE client_loads (
    agent   TEXT NOT NULL,
    client  TEXT NOT NULL,
    name    TEXT NOT NULL,
    day     BIGINT NOT NULL,
    counted BIGINT NOT NULL,
    PRIMARY KEY (agent, client, name, day)
);

-- Any earlier load may have come from a hook.
INSERT INTO client_loads (agent, client, name, day, counted)
SELECT agent, 'claude-code', name, day, SUM(times) FROM loads WHERE agent = 'default' GROUP BY agent, name, day;

-- The days that a coding agent's transcripts have covered.
CREATE TABLE client_spans (
    agent     TEXT NOT NULL,
    client    TEXT NOT NULL,
    first_day BIGINT NOT NULL,
    last_day  BIGINT NOT NULL,
    PRIMARY KEY (agent, client)
);
