-- The forms that signed-in browsers have sent, so that a form which arrives twice is carried out once.
CREATE TABLE forms (
    session    TEXT NOT NULL,   -- the hash of the session's secret
    id         TEXT NOT NULL,
    sent_at    BIGINT NOT NULL,
    ended_at   BIGINT NOT NULL, -- 0 while the form is being carried out
    size       BIGINT NOT NULL, -- of the outcome
    outcome    TEXT NOT NULL,   -- encrypted with the session's secret
    PRIMARY KEY (session, id)
);
