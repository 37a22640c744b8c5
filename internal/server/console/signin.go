package console

import (
	"errors"
	"net/http"
	"strings"

	"github.com/knack/knack/internal/api"
)

// LinkTo returns the path that signs a browser in with a one-time code.
func LinkTo(code string) string { return Path + "link/" + code }

type signInPage struct {
	Problem  string
	Back     string // the page to go to after signing in
	Unsaved  string // see unsavedText
	Provider string // the host name of the OpenID provider, or "" if there is none
}

func (r *request) showSignIn(problem string) {
	data := signInPage{Problem: problem, Back: r.Here, Unsaved: r.unsavedText()}
	if r.isPost() {
		data.Back = r.back()
	}

	if r.console.OpenID != nil {
		data.Provider = r.console.OpenID.Host()
	}

	r.session = ""
	if err := show(r, view{Template: "signin", Title: "Sign in"}, data); err != nil {
		r.showError(err)
	}
}

func (c *Console) signInByToken(w http.ResponseWriter, req *http.Request) {
	r := c.newRequest(w, req)
	r.signIn(r.trimmedField("token"), false)
}

func (c *Console) signInByLink(w http.ResponseWriter, req *http.Request) {
	r := c.newRequest(w, req)
	r.signIn(strings.TrimSpace(req.PathValue("code")), true)
}

// signIn starts a session for a token, or for the code in a link.
func (r *request) signIn(secret string, isLink bool) {
	ctx := r.req.Context()
	service := r.console.Service
	limiter := r.console.Limiter
	r.Here = Path

	// A guess must not reach the database once its address has had too many.
	if limiter.Spent(r.req.RemoteAddr) && !service.Knows(ctx, secret) {
		r.status = http.StatusTooManyRequests
		r.showSignIn("Too many wrong tokens have come from this address. Wait, and check the token.")
		return
	}

	session, err := service.SignIn(ctx, secret, isLink)
	if err == nil {
		r.setSessionCookie(session, sessionCookieLife)
		http.Redirect(r.w, r.req, r.back(), http.StatusSeeOther)
		return
	}

	problem := r.report(err)
	switch {
	case !errors.Is(err, api.ErrSignedOut):
		r.showSignIn(problem)
	case isLink && r.sessionCookie() != "":
		// The browser that the link signed in has opened the link again.
		http.Redirect(r.w, r.req, Path, http.StatusSeeOther)
	case isLink:
		limiter.Count(r.req.RemoteAddr)
		r.showSignIn("That link has been used, or is too old. " +
			"Sign in with a token, or start the server again for a new link.")
	default:
		limiter.Count(r.req.RemoteAddr)
		r.showSignIn("That token is not known, or has been revoked or has expired.")
	}
}

func signOut(r *request) error {
	if err := r.console.Service.SignOut(r.req.Context(), r.session); err != nil {
		return err
	}
	r.deleteSessionCookie()
	return r.redirect(Path)
}
