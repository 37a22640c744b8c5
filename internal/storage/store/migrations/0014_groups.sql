-- The groups that an agent is in, sorted, with commas between them. An assignment to a group is a row of
-- assignments whose agent is @ and the group's name.
ALTER TABLE agents ADD COLUMN group_names TEXT NOT NULL DEFAULT '';
