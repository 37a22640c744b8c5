package console

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"time"

	"github.com/knack/knack/internal/server/openid"
)

const (
	providerPath       = Path + "oidc/"
	providerStartPath  = providerPath + "start"
	providerReturnPath = providerPath + "callback"

	// attemptLife is how long a person may take at the provider.
	attemptLife = 10 * time.Minute
	// longestBack keeps an attempt within the size of a cookie.
	longestBack = 1000
)

// A pendingSignIn waits in a cookie while the browser is at the provider.
type pendingSignIn struct {
	openid.Attempt
	Back string `json:"back"`
}

// goToProvider is a link and no form, since the console's forms may not lead to another site.
func (c *Console) goToProvider(w http.ResponseWriter, req *http.Request) {
	r := c.newRequest(w, req)
	r.Here = pageOrHome(r.param(backField))

	attempt, address, err := c.OpenID.Begin(req.Context(), r.returnURL())
	if err != nil {
		r.failAtProvider(http.StatusServiceUnavailable, err)
		return
	}

	encoded, _ := json.Marshal(pendingSignIn{Attempt: attempt, Back: r.Here}) // plain data
	r.setAttemptCookie(attempt.State, base64.RawURLEncoding.EncodeToString(encoded), attemptLife)
	http.Redirect(w, req, address, http.StatusSeeOther)
}

func (c *Console) returnFromProvider(w http.ResponseWriter, req *http.Request) {
	r := c.newRequest(w, req)
	pending := r.takePendingSignIn()
	r.Here = pageOrHome(pending.Back)

	claims, err := c.OpenID.Finish(req.Context(), pending.Attempt, r.returnURL(), req.URL.Query())
	if err != nil {
		r.failAtProvider(http.StatusUnauthorized, err)
		return
	}
	session, err := c.Service.SignInPerson(req.Context(), claims)
	if err != nil {
		r.showSignIn(r.report(err))
		return
	}

	r.setSessionCookie(session, sessionCookieLife)
	http.Redirect(w, req, r.Here, http.StatusSeeOther)
}

// failAtProvider leaves the cause to the log, since it may hold text from anyone's link.
func (r *request) failAtProvider(status int, cause error) {
	r.console.Note(r.req, r.caller, cause.Error())
	r.status = status
	r.showSignIn("Signing in with " + r.console.OpenID.Host() + " did not work. " +
		"Try again. If it keeps failing, the gateway's log says why.")
}

// returnURL can rely on the Host header, which the gateway has checked, as the provider will.
func (r *request) returnURL() string {
	if r.isSecure() {
		return "https://" + r.req.Host + providerReturnPath
	}
	return "http://" + r.req.Host + providerReturnPath
}

// takePendingSignIn returns the zero value unless this browser began the attempt that the address names.
func (r *request) takePendingSignIn() pendingSignIn {
	state := r.param("state")
	cookie, err := r.req.Cookie(attemptCookieName(state))
	if err != nil {
		return pendingSignIn{}
	}
	r.setAttemptCookie(state, "", -time.Second)

	var pending pendingSignIn
	encoded, err := base64.RawURLEncoding.DecodeString(cookie.Value)
	if err != nil || json.Unmarshal(encoded, &pending) != nil {
		return pendingSignIn{}
	}
	return pending
}

// attemptCookieName gives each attempt a cookie of its own, so that two tabs can sign in at once.
func attemptCookieName(state string) string { return "knack-sign-in-" + state }

func (r *request) setAttemptCookie(state, value string, life time.Duration) {
	http.SetCookie(r.w, &http.Cookie{
		Name:     attemptCookieName(state),
		Value:    value,
		Path:     providerPath,
		MaxAge:   int(life.Seconds()),
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		Secure:   r.isSecure(),
	})
}

func pageOrHome(address string) string {
	if isConsolePage(address) && len(address) <= longestBack {
		return address
	}
	return Path
}
