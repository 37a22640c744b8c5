-- What each agent has done with each of a rollout's two versions. The rollout itself is a row of the registry.
CREATE TABLE rollout_counts (
    skill   TEXT NOT NULL,
    rollout TEXT NOT NULL,
    agent   TEXT NOT NULL,
    is_new  BOOLEAN NOT NULL,
    loads   BIGINT NOT NULL,
    turns   BIGINT NOT NULL, -- that were reported after a load
    failed  BIGINT NOT NULL, -- of those turns
    PRIMARY KEY (skill, rollout, agent, is_new)
);
