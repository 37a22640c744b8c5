-- What the last check of each installed skill's source found, so that the inbox can count it without asking again.
CREATE TABLE known_updates (
    agent    TEXT NOT NULL,
    shelf    TEXT NOT NULL,
    name     TEXT NOT NULL,
    revision TEXT NOT NULL, -- that was installed at the time
    digest   TEXT NOT NULL, -- of the update, as in the table declined
    PRIMARY KEY (agent, shelf, name)
);
