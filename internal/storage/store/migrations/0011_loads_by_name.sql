-- For one skill's use across all agents.
CREATE INDEX loads_by_name ON loads (name, day);
