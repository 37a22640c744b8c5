-- The skills that a person has turned off, or on again in one project. A skill without a row is on.
CREATE TABLE skill_switches (
    agent    TEXT NOT NULL,
    project  TEXT NOT NULL, -- its root, or empty for everywhere
    name     TEXT NOT NULL,
    enabled  BOOLEAN NOT NULL,
    by_admin BOOLEAN NOT NULL,
    PRIMARY KEY (agent, project, name)
);

CREATE TABLE profiles (
    agent   TEXT NOT NULL,
    name    TEXT NOT NULL,
    content TEXT NOT NULL, -- JSON, as history keeps the kind "profile"
    PRIMARY KEY (agent, name)
);
