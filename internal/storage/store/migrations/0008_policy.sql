-- The name that the skill had in the catalog, which may differ from its folder or registered ID.
-- It is empty in older rows.
ALTER TABLE changes ADD COLUMN skill TEXT NOT NULL DEFAULT '';

CREATE INDEX changes_by_skill ON changes (skill);
CREATE INDEX changes_by_path ON changes (path);
CREATE INDEX changes_by_tree ON changes (new_tree);
CREATE INDEX registry_by_tree ON registry (tree);

-- Reviews by an agent's owner, which count for that agent alone.
CREATE TABLE agent_grants (
    agent  TEXT NOT NULL,
    name   TEXT NOT NULL,
    digest TEXT NOT NULL,
    tree   TEXT NOT NULL,
    at     BIGINT NOT NULL,
    PRIMARY KEY (agent, name, digest)
);

-- Content that an admin has accepted although its scan said danger.
CREATE TABLE waivers (
    tree TEXT PRIMARY KEY
);

-- These actions could only put dangerous content into a project with an admin's --force.
INSERT INTO waivers (tree)
SELECT DISTINCT c.new_tree
FROM changes c JOIN operations o ON o.id = c.operation
WHERE c.new_tree <> '' AND o.lock_file <> '' AND o.action IN ('install', 'update', 'import', 'restore', 'edit');

-- What an admin last chose: 'on', 'off', or empty. An owner's change leaves these columns alone.
ALTER TABLE assignments ADD COLUMN admin_choice TEXT NOT NULL DEFAULT '';
ALTER TABLE agents ADD COLUMN admin_learning TEXT NOT NULL DEFAULT '';
ALTER TABLE agents ADD COLUMN admin_authoring TEXT NOT NULL DEFAULT '';
ALTER TABLE agents ADD COLUMN admin_recording TEXT NOT NULL DEFAULT '';
ALTER TABLE schedules ADD COLUMN admin_choice TEXT NOT NULL DEFAULT '';

-- An existing assignment is an admin's, unless the audit log shows that an owner set it last.
UPDATE assignments SET admin_choice = CASE WHEN enabled THEN 'on' ELSE 'off' END
WHERE skill || ' for ' || agent NOT IN (
    SELECT detail FROM audit WHERE actor LIKE 'owner:%' AND id IN (
        SELECT MAX(id) FROM audit
        WHERE action IN ('enable-skill', 'disable-skill', 'enable-agent-skill', 'disable-agent-skill')
        GROUP BY detail));

-- Automatic authoring is an admin's choice, unless the agent's owner has ever turned it on.
WITH owner_switches AS MATERIALIZED (
    SELECT DISTINCT detail FROM audit
    WHERE action = 'switch-agent' AND actor LIKE 'owner:%' AND detail LIKE '%"authoring":"auto"%')
UPDATE agents SET admin_authoring = 'on'
WHERE authoring = 'auto' AND NOT EXISTS (
    SELECT 1 FROM owner_switches WHERE substr(detail, 1, length(agents.id) + 1) = agents.id || ':');
