-- What an entry of history changed besides files. An entry that changed only settings has the shelf ''.
CREATE TABLE setting_changes (
    operation BIGINT NOT NULL REFERENCES operations (id) ON DELETE CASCADE,
    kind      TEXT NOT NULL, -- which also names the format of the values
    agent     TEXT NOT NULL, -- or *
    item      TEXT NOT NULL, -- for a kind of which an agent has many, such as the skill of an assignment
    old_value TEXT NOT NULL, -- JSON, or empty for none
    new_value TEXT NOT NULL,
    PRIMARY KEY (operation, agent, kind, item)
);

CREATE INDEX setting_changes_by_agent ON setting_changes (agent, operation);
CREATE INDEX setting_changes_by_item ON setting_changes (item, operation);

ALTER TABLE tokens ADD COLUMN label TEXT NOT NULL DEFAULT '';
