package api

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// ErrNoSuchForm is the error for a form that the session has not sent, or that is no longer kept.
var ErrNoSuchForm = fault.NotFoundf("that result is no longer kept, or belongs to another sign-in; start again")

// A Form is one form that a signed-in browser has sent. The database keeps its outcome, so any replica can
// answer the same form again, or show the outcome, without repeating the work.
type Form struct {
	service *Service
	secret  string // the session's
	key     store.FormKey
}

// A FormOutcome is what came of a form.
type FormOutcome struct {
	Ended   time.Time // zero while the form is being carried out
	Content []byte
}

// Form returns the form with an ID, of the session that has a secret.
func (s *Service) Form(secret, id string) Form {
	return Form{service: s, secret: secret, key: store.FormKey{Session: hashOf(secret), ID: id}}
}

// Claim reports whether the form has arrived for the first time. If so, the caller must carry it out and end it.
func (f Form) Claim(ctx context.Context) (bool, error) {
	db, err := f.service.App.Store(ctx)
	if err != nil {
		return false, err
	}
	return db.ClaimForm(ctx, f.key)
}

// End stores the form's outcome.
func (f Form) End(ctx context.Context, outcome []byte) error {
	db, err := f.service.App.Store(ctx)
	if err != nil {
		return err
	}
	aead, err := f.cipher()
	if err != nil {
		return err
	}

	sealed := aead.Seal(nil, nil, outcome, nil)
	return db.EndForm(ctx, f.key, base64.StdEncoding.EncodeToString(sealed))
}

// Outcome returns what End has stored, or [ErrNoSuchForm].
func (f Form) Outcome(ctx context.Context) (FormOutcome, error) {
	db, err := f.service.App.Store(ctx)
	if err != nil {
		return FormOutcome{}, err
	}
	stored, err := db.Form(ctx, f.key)
	switch {
	case err != nil:
		return FormOutcome{}, err
	case stored.Sent.IsZero():
		return FormOutcome{}, ErrNoSuchForm
	case stored.Ended.IsZero():
		return FormOutcome{}, nil
	}

	content, err := f.decrypt(stored.Outcome)
	if err != nil {
		return FormOutcome{}, fmt.Errorf("read the outcome of a form: %w", err)
	}
	return FormOutcome{Ended: stored.Ended, Content: content}, nil
}

func (f Form) decrypt(stored string) ([]byte, error) {
	sealed, err := base64.StdEncoding.DecodeString(stored)
	if err != nil {
		return nil, err
	}
	aead, err := f.cipher()
	if err != nil {
		return nil, err
	}
	return aead.Open(nil, nil, sealed, nil)
}

// cipher has a key that only the browser can supply. An outcome may hold a new token, and the database
// and its backups must not.
func (f Form) cipher() (cipher.AEAD, error) {
	const keyBytes = 32
	key, err := hkdf.Key(sha256.New, []byte(f.secret), nil, "form "+f.key.ID, keyBytes)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
