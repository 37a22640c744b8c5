package api

import (
	"cmp"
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

// ErrSignedOut is a token, a link or a session that does not hold.
var ErrSignedOut = Errorf(http.StatusUnauthorized, "sign in first")

func (s *Service) lend(ctx context.Context, token string, once bool, life time.Duration) (string, error) {
	db, err := s.App.Store(ctx)
	if err != nil {
		return "", err
	}
	secret := rand.Text()
	return secret, db.PutSession(ctx, store.Session{Hash: hashOf(secret), Token: token, Once: once, Ends: time.Now().Add(life)})
}

// Link returns a code that signs one browser in as an admin.
func (s *Service) Link(ctx context.Context) (string, error) {
	state, err := s.App.Registry.Now(ctx)
	if err != nil {
		return "", err
	}
	var oldest store.Token
	for _, t := range state.Tokens {
		if t.Role == Admin.String() && (oldest.Hash == "" || t.Created.Before(oldest.Created)) {
			oldest = t
		}
	}
	return s.lend(ctx, oldest.Hash, true, LinkLife)
}

// SignIn takes an owner's or an admin's token, or with link such a code, and returns a session's secret.
func (s *Service) SignIn(ctx context.Context, secret string, link bool) (string, error) {
	state, err := s.App.Registry.Now(ctx)
	db, dbErr := s.App.Store(ctx)
	token := hashOf(secret)
	if err = cmp.Or(err, dbErr); err == nil && link {
		token, err = db.SessionToken(ctx, token, true)
	}
	if err != nil {
		return "", err
	}
	if caller, known := holder(state, token); !known {
		return "", ErrSignedOut
	} else if _, err := caller.May(Owner, ""); err != nil {
		return "", err
	}
	return s.lend(ctx, token, false, SessionLife)
}

// Knows reports whether a secret is a token, by the mirror and with no query of its own.
func (s *Service) Knows(ctx context.Context, secret string) bool {
	state, err := s.App.Registry.State(ctx)
	if err != nil {
		return false
	}
	_, known := Identify(state, secret)
	return known
}

// Session returns whose it is. It ends when its token is revoked.
func (s *Service) Session(ctx context.Context, secret string) (Caller, error) {
	state, err := s.App.Registry.State(ctx)
	db, dbErr := s.App.Store(ctx)
	var token string
	if err = cmp.Or(err, dbErr); err == nil {
		token, err = db.SessionToken(ctx, hashOf(secret), false)
	}
	if err != nil {
		return Caller{}, err
	}
	if caller, known := holder(state, token); known {
		return caller, nil
	}
	return Caller{}, ErrSignedOut
}

// SignOut ends one.
func (s *Service) SignOut(ctx context.Context, secret string) error {
	db, err := s.App.Store(ctx)
	if err != nil {
		return err
	}
	return db.EndSession(ctx, hashOf(secret))
}
