// Package openid asks an OpenID Connect provider who a person is, by the authorization code flow with PKCE.
// It keeps nothing between the two steps, so they may reach different replicas.
package openid

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app/config"
)

// timeout bounds each request to the provider.
const timeout = 15 * time.Second

// A Provider is where people sign in. It is safe for concurrent use.
type Provider struct {
	settings config.OIDC
	secret   string
	host     string
	client   *http.Client

	discovered atomic.Pointer[oidc.Provider]
}

// New returns nil if the settings name no provider. It contacts nothing, so a gateway starts while its provider
// is down. The secret is "" for a public client.
func New(settings config.OIDC, secret string) (*Provider, error) {
	if settings.Issuer == "" {
		return nil, nil
	}
	issuer, err := url.Parse(settings.Issuer)
	if err != nil {
		return nil, fmt.Errorf("cannot read oidc.issuer: %w", err)
	}
	client := &http.Client{Timeout: timeout}
	return &Provider{settings: settings, secret: secret, host: issuer.Hostname(), client: client}, nil
}

// Host names the provider for people.
func (p *Provider) Host() string { return p.host }

// An Attempt is the secrets of one sign-in, which only the browser that began it may hold.
type Attempt struct {
	State    string `json:"state"`
	Nonce    string `json:"nonce"`
	Verifier string `json:"verifier"`
}

// Begin returns a new attempt, and the address to send the browser to. The provider sends it back to returnURL.
func (p *Provider) Begin(ctx context.Context, returnURL string) (Attempt, string, error) {
	provider, err := p.discover(ctx)
	if err != nil {
		return Attempt{}, "", err
	}

	attempt := Attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	flow := p.flow(provider, returnURL)
	address := flow.AuthCodeURL(attempt.State, oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier))
	return attempt, address, nil
}

// Finish takes the query with which the browser has come back, and returns the verified claims.
func (p *Provider) Finish(ctx context.Context, attempt Attempt, returnURL string, q url.Values) (api.Claims, error) {
	if attempt.State == "" || attempt.Nonce == "" || q.Get("state") != attempt.State {
		return nil, errors.New("the sign-in was not begun in this browser, or took too long")
	}
	if q.Has("error") {
		return nil, fmt.Errorf("the provider answered %.60q: %.300q", q.Get("error"), q.Get("error_description"))
	}
	provider, err := p.discover(ctx)
	if err != nil {
		return nil, err
	}

	ctx = oidc.ClientContext(ctx, p.client)
	tokens, err := p.flow(provider, returnURL).Exchange(ctx, q.Get("code"), oauth2.VerifierOption(attempt.Verifier))
	if err != nil {
		return nil, fmt.Errorf("cannot redeem the code; check oidc.client_id and KNACK_OIDC_CLIENT_SECRET: %w", err)
	}

	raw, _ := tokens.Extra("id_token").(string) // a missing token fails the check
	idToken, err := provider.Verifier(&oidc.Config{ClientID: p.settings.ClientID}).Verify(ctx, raw)
	if err != nil {
		return nil, fmt.Errorf("the ID token is not valid: %w", err)
	}
	if idToken.Nonce != attempt.Nonce {
		return nil, errors.New("the ID token belongs to another sign-in")
	}

	var claims api.Claims
	err = idToken.Claims(&claims)
	return claims, err
}

// discover reads the provider's endpoints, until it has succeeded once.
func (p *Provider) discover(ctx context.Context) (*oidc.Provider, error) {
	if provider := p.discovered.Load(); provider != nil {
		return provider, nil
	}

	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.settings.Issuer)
	if err != nil {
		return nil, fmt.Errorf("cannot read the configuration of oidc.issuer: %w", err)
	}
	p.discovered.Store(provider)
	return provider, nil
}

func (p *Provider) flow(provider *oidc.Provider, returnURL string) *oauth2.Config {
	scopes := strings.Fields(strings.ReplaceAll(p.settings.Scopes, ",", " "))
	if !slices.Contains(scopes, oidc.ScopeOpenID) {
		scopes = slices.Insert(scopes, 0, oidc.ScopeOpenID)
	}
	return &oauth2.Config{
		ClientID:     p.settings.ClientID,
		ClientSecret: p.secret,
		Endpoint:     provider.Endpoint(),
		RedirectURL:  returnURL,
		Scopes:       scopes,
	}
}
