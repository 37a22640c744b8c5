package console

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net"
	"net/http"
	"time"
)

// sessionCookieLife is longer than a session, so that the sign-in page can say that the session has ended.
const sessionCookieLife = 30 * 24 * time.Hour

// cookieName includes the port, since a browser would otherwise mix the cookies of gateways on one host.
func (r *request) cookieName() string {
	_, port, _ := net.SplitHostPort(r.req.Host)
	return "knack-session" + port
}

// sessionCookie returns the session's secret, or "".
func (r *request) sessionCookie() string {
	cookie, err := r.req.Cookie(r.cookieName())
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (r *request) setSessionCookie(secret string, life time.Duration) {
	http.SetCookie(r.w, &http.Cookie{
		Name:     r.cookieName(),
		Value:    secret,
		Path:     Path,
		MaxAge:   int(life.Seconds()),
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		Secure:   r.isSecure(),
	})
}

// isSecure reports whether the browser has used HTTPS, to the gateway or to a proxy before it.
func (r *request) isSecure() bool {
	return r.req.TLS != nil || r.req.Header.Get("X-Forwarded-Proto") == "https"
}

func (r *request) deleteSessionCookie() { r.setSessionCookie("", -time.Second) }

// formToken returns the proof that a form comes from this session's own pages.
func (r *request) formToken() string {
	mac := hmac.New(sha256.New, []byte(r.session))
	mac.Write([]byte(csrfField))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (r *request) hasFormToken() bool {
	return hmac.Equal([]byte(r.field(csrfField)), []byte(r.formToken()))
}
