package api

import (
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/knack/knack/internal/storage/store"
)

// How long a browser stays signed in, and how long a link waits to be used.
const (
	SessionLife = 12 * time.Hour
	LinkLife    = 15 * time.Minute
)

// ErrSignedOut is the error for a token, a link or a session that is not valid.
var ErrSignedOut = Errorf(http.StatusUnauthorized, "sign in first")

// startSession stores a session under a new secret, and returns that secret.
func (s *Service) startSession(ctx context.Context, session store.Session, life time.Duration) (string, error) {
	db, err := s.App.Store(ctx)
	if err != nil {
		return "", err
	}

	secret := rand.Text()
	session.Hash = hashOf(secret)
	session.Ends = time.Now().Add(life)
	if err := db.PutSession(ctx, session); err != nil {
		return "", err
	}
	return secret, nil
}

// Link returns a code that signs one browser in as an admin, with the oldest admin token.
func (s *Service) Link(ctx context.Context) (string, error) {
	state, err := s.App.Registry.Now(ctx)
	if err != nil {
		return "", err
	}

	var oldest store.Token
	for _, token := range state.Tokens {
		if token.Role != Admin.String() || token.HasExpired() {
			continue
		}
		if oldest.Hash == "" || token.Created.Before(oldest.Created) {
			oldest = token
		}
	}
	return s.startSession(ctx, store.Session{Token: oldest.Hash, Once: true}, LinkLife)
}

// SignIn starts a session, and returns its secret. The secret that is given is an owner's or an admin's token,
// or with link a code from [Service.Link].
func (s *Service) SignIn(ctx context.Context, secret string, link bool) (string, error) {
	state, err := s.App.Registry.Now(ctx)
	if err != nil {
		return "", err
	}
	db, err := s.App.Store(ctx)
	if err != nil {
		return "", err
	}

	tokenHash := hashOf(secret)
	if link {
		tokenHash, err = db.UseLink(ctx, hashOf(secret))
		if err != nil {
			return "", err
		}
	}

	caller, known := callerWithHash(state, tokenHash)
	if !known {
		return "", ErrSignedOut
	}
	if _, err := caller.May(Owner, ""); err != nil {
		return "", err
	}
	return s.startSession(ctx, store.Session{Token: tokenHash}, SessionLife)
}

// Knows reports whether a secret is a token. It uses the registry's copy in memory, and makes no query of its own.
func (s *Service) Knows(ctx context.Context, secret string) bool {
	state, err := s.App.Registry.State(ctx)
	if err != nil {
		return false
	}
	_, known := Identify(state, secret)
	return known
}

// Session returns the caller that a session's secret belongs to. A session ends when its token is revoked
// or expires.
func (s *Service) Session(ctx context.Context, secret string) (Caller, error) {
	state, err := s.App.Registry.State(ctx)
	if err != nil {
		return Caller{}, err
	}
	db, err := s.App.Store(ctx)
	if err != nil {
		return Caller{}, err
	}
	session, err := db.Session(ctx, hashOf(secret))
	if err != nil {
		return Caller{}, err
	}
	if session.Person != "" {
		return s.resumePerson(session.Person)
	}

	caller, known := callerWithHash(state, session.Token)
	if !known {
		return Caller{}, ErrSignedOut
	}
	s.NoteUse(caller)
	return caller, nil
}

// SignOut ends the session that has a secret.
func (s *Service) SignOut(ctx context.Context, secret string) error {
	db, err := s.App.Store(ctx)
	if err != nil {
		return err
	}
	return db.EndSession(ctx, hashOf(secret))
}
