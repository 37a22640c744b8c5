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

-- An admin's last word on each assignment, schedule and switch, as the audit log has it. The detail
-- of a change to switches is the agent's ID, a colon, and the switches as JSON.
CREATE TEMPORARY TABLE admin_words AS
SELECT id, action, detail,
    substr(detail, 1, length(detail) - length(ltrim(detail, 'abcdefghijklmnopqrstuvwxyz0123456789-_'))) AS agent
FROM audit
WHERE actor NOT LIKE 'owner:%' AND action IN (
    'enable-skill', 'disable-skill', 'enable-agent-skill', 'disable-agent-skill', 'unassign-skill',
    'pause-curator', 'resume-curator', 'put-agent', 'switch-agent');

-- What an admin turned off last, and is still off, is not an owner's to turn on.
UPDATE assignments SET admin_choice = 'off'
WHERE NOT enabled AND skill || ' for ' || agent IN (
    SELECT detail FROM admin_words WHERE action LIKE 'disable-%' AND id IN (
        SELECT MAX(id) FROM admin_words WHERE action LIKE '%-skill' GROUP BY detail));

UPDATE schedules SET admin_choice = 'off'
WHERE paused AND job = 'curator' AND agent IN (
    SELECT agent FROM admin_words WHERE action = 'pause-curator' AND id IN (
        SELECT MAX(id) FROM admin_words WHERE action LIKE '%-curator' GROUP BY agent));

UPDATE agents SET admin_learning = 'off'
WHERE NOT skill_learning AND id IN (
    SELECT agent FROM admin_words WHERE detail LIKE '%"skillLearning":false%' AND id IN (
        SELECT MAX(id) FROM admin_words WHERE detail LIKE '%"skillLearning":%' GROUP BY agent));

UPDATE agents SET admin_recording = 'off'
WHERE NOT record_turns AND id IN (
    SELECT agent FROM admin_words WHERE detail LIKE '%"recordTurns":false%' AND id IN (
        SELECT MAX(id) FROM admin_words WHERE detail LIKE '%"recordTurns":%' GROUP BY agent));

UPDATE agents SET admin_authoring = 'off'
WHERE authoring = 'ask' AND id IN (
    SELECT agent FROM admin_words WHERE detail LIKE '%"authoring":"ask"%' AND id IN (
        SELECT MAX(id) FROM admin_words WHERE detail LIKE '%"authoring":%' GROUP BY agent));

DROP TABLE admin_words;
