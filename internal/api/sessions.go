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

// startSession stores a session for the token with a hash, and returns the session's secret.
func (s *Service) startSession(ctx context.Context, tokenHash string, once bool, life time.Duration) (string, error) {
	db, err := s.App.Store(ctx)
	if err != nil {
		return "", err
	}

	secret := rand.Text()
	session := store.Session{Hash: hashOf(secret), Token: tokenHash, Once: once, Ends: time.Now().Add(life)}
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
		if token.Role != Admin.String() {
			continue
		}
		if oldest.Hash == "" || token.Created.Before(oldest.Created) {
			oldest = token
		}
	}
	return s.startSession(ctx, oldest.Hash, true, LinkLife)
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
		tokenHash, err = db.SessionToken(ctx, hashOf(secret), true)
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
	return s.startSession(ctx, tokenHash, false, SessionLife)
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

// Session returns the caller that a session's secret belongs to. A session ends when its token is revoked.
func (s *Service) Session(ctx context.Context, secret string) (Caller, error) {
	state, err := s.App.Registry.State(ctx)
	if err != nil {
		return Caller{}, err
	}
	db, err := s.App.Store(ctx)
	if err != nil {
		return Caller{}, err
	}
	tokenHash, err := db.SessionToken(ctx, hashOf(secret), false)
	if err != nil {
		return Caller{}, err
	}

	caller, known := callerWithHash(state, tokenHash)
	if !known {
		return Caller{}, ErrSignedOut
	}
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
