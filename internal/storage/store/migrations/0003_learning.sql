ALTER TABLE agents ADD COLUMN skill_learning BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE agents ADD COLUMN record_turns BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE agents ADD COLUMN authoring TEXT NOT NULL DEFAULT 'ask';

CREATE TABLE proposals (
    id        BIGINT PRIMARY KEY,
    at        BIGINT NOT NULL,
    agent     TEXT NOT NULL,
    name      TEXT NOT NULL,
    shelf     TEXT NOT NULL,
    path      TEXT NOT NULL,
    record    TEXT NOT NULL, -- the name of its receipt
    old_tree  TEXT NOT NULL, -- what the path held, or empty
    base_tree TEXT NOT NULL, -- what was edited, which may lie on another shelf
    new_tree  TEXT NOT NULL,
    base_trust TEXT NOT NULL, -- empty unless the base is a stranger's
    cautions  TEXT NOT NULL, -- a line each
    status    TEXT NOT NULL
);

CREATE INDEX proposals_by_status ON proposals (status, agent);

CREATE TABLE turns (
    id    BIGINT PRIMARY KEY,
    agent TEXT NOT NULL,
    at    BIGINT NOT NULL,
    turn  TEXT NOT NULL -- JSON that the store does not read
);

CREATE INDEX turns_by_agent ON turns (agent, id);

INSERT INTO counters (name, value) VALUES ('proposals', 0), ('turns', 0);
