package console

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net"
	"net/http"
	"time"
)

// The kinds of cookie.
const (
	sessionCookie = "session"
	noticeCookie  = "notice"
)

// cookieName includes the port, since a browser would otherwise mix the cookies of gateways on one host.
func (r *request) cookieName(kind string) string {
	_, port, _ := net.SplitHostPort(r.req.Host)
	return "knack-" + kind + port
}

func (r *request) cookie(kind string) string {
	cookie, err := r.req.Cookie(r.cookieName(kind))
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (r *request) setCookie(kind, value string, life time.Duration) {
	http.SetCookie(r.w, &http.Cookie{
		Name:     r.cookieName(kind),
		Value:    value,
		Path:     Path,
		MaxAge:   int(life.Seconds()),
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		Secure:   r.req.TLS != nil || r.req.Header.Get("X-Forwarded-Proto") == "https",
	})
}

func (r *request) deleteCookie(kind string) { r.setCookie(kind, "", -time.Second) }

// sign returns the proof that a message comes from this session's own pages.
func (r *request) sign(message string) string {
	mac := hmac.New(sha256.New, []byte(r.session))
	mac.Write([]byte(message))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (r *request) verify(message, signature string) bool {
	return hmac.Equal([]byte(signature), []byte(r.sign(message)))
}
