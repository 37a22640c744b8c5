package api

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
)

// hashOf returns the hash under which a secret is stored. A token is 260 random bits, so a plain hash of it is as
// safe as a slow hash.
func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func newSecret() string { return "knack_" + strings.ToLower(rand.Text()+rand.Text()) }

// minTokenLength is the fewest characters that a token can have. Behind a proxy, only a token's
// length stops guessing.
const minTokenLength = 20

// ErrShortToken is a KNACK_ADMIN_TOKEN that could be guessed.
var ErrShortToken = fmt.Errorf("KNACK_ADMIN_TOKEN has under %d characters, so it could be guessed; "+
	"set it to the output of 'openssl rand -hex 32', or unset it", minTokenLength)

func isShort(secret string) bool { return utf8.RuneCountInString(secret) < minTokenLength }

// CheckAdminToken refuses a secret that is too short. An empty secret means that none was given, and passes.
func CheckAdminToken(secret string) error {
	if secret != "" && isShort(secret) {
		return ErrShortToken
	}
	return nil
}

// Identify returns the caller that a secret belongs to. Only the secret's hash is compared with what is stored, so
// timing reveals nothing of any token. A short secret is nobody's, though the first release stored any.
func Identify(state *registry.State, secret string) (Caller, bool) {
	if isShort(secret) {
		return Caller{}, false
	}
	return callerWithHash(state, hashOf(secret))
}

// IsExpired reports whether a secret is that of a token whose time is over.
func IsExpired(state *registry.State, secret string) bool {
	return state.Tokens[hashOf(secret)].HasExpired()
}

// callerWithHash returns the caller whose token has a hash, unless the token has expired.
func callerWithHash(state *registry.State, hash string) (Caller, bool) {
	token := state.Tokens[hash]
	role := slices.Index(roleNames, token.Role)
	if role < 0 || token.HasExpired() || subtle.ConstantTimeCompare([]byte(hash), []byte(token.Hash)) != 1 {
		return Caller{}, false
	}
	caller := Caller{
		Role:      Role(role),
		Agent:     token.Agent,
		Name:      token.Role + ":" + token.ID,
		Label:     token.Label,
		Expires:   token.Expires,
		tokenHash: token.Hash,
	}
	return caller, true
}

// firstAdmin is the ID of the token that a gateway starts with.
const firstAdmin = "first"

// EnsureAdmin makes a secret the first admin token, unless that secret was revoked, which gives
// [store.ErrRevoked]. Given no secret, it creates a token if there is no admin token at all, and returns the new
// secret. Of several replicas that start together, only one creates a token.
func (s *Service) EnsureAdmin(ctx context.Context, secret string) (created string, err error) {
	if err := CheckAdminToken(secret); err != nil {
		return "", err
	}
	g, err := s.App.Gate(ctx)
	if err != nil {
		return "", err
	}

	given := secret != ""
	if !given {
		state, err := s.App.Registry.Now(ctx)
		if err != nil {
			return "", err
		}
		if hasAdminToken(state) {
			return "", nil
		}
		created = newSecret()
		secret = created
	}

	token := store.Token{ID: firstAdmin, Hash: hashOf(secret), Role: Admin.String(), Created: time.Now()}
	stored, err := g.SetFirstToken(ctx, token, given)
	if err != nil || !stored {
		return "", err
	}
	return created, nil
}

func hasAdminToken(state *registry.State) bool {
	for _, token := range state.Tokens {
		if token.Role == Admin.String() && !token.HasExpired() {
			return true
		}
	}
	return false
}
