ALTER TABLE tokens ADD COLUMN expires_at BIGINT NOT NULL DEFAULT 0; -- 0 for never

-- When each token was last used. On SQLite this lies in the file of usage.
CREATE TABLE token_uses (
    hash TEXT PRIMARY KEY,
    at   BIGINT NOT NULL
);

-- JSON: who has signed in through OpenID Connect. Such a session has no token.
ALTER TABLE sessions ADD COLUMN person TEXT NOT NULL DEFAULT '';
