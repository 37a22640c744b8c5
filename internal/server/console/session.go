package console

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/tools"
)

// LinkTo returns the path that signs a browser in with a code.
func LinkTo(code string) string { return Path + "link/" + code }

// cookieName tells apart gateways on one host, whose cookies a browser would otherwise mix.
func (v *visit) cookieName(kind string) string {
	_, port, _ := net.SplitHostPort(v.r.Host)
	return "knack-" + kind + port
}

func (v *visit) cookie(kind string) string {
	if c, err := v.r.Cookie(v.cookieName(kind)); err == nil {
		return c.Value
	}
	return ""
}

func (v *visit) setCookie(kind, value string, life time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name: v.cookieName(kind), Value: value, Path: Path, MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: v.r.TLS != nil || v.r.Header.Get("X-Forwarded-Proto") == "https",
	})
}

// sign proves that something comes from this session's own pages.
func (v *visit) sign(message string) string {
	mac := hmac.New(sha256.New, []byte(v.session))
	mac.Write([]byte(message))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// A door is the sign-in page. Typed is what a form would otherwise lose.
type door struct {
	Problem, Back, Typed string
}

func (v *visit) showDoor(problem string) {
	d := door{Problem: problem, Back: v.Here}
	if v.r.Method == http.MethodPost {
		d.Back = v.back()
		d.Typed = strings.TrimSpace(v.r.PostFormValue("description") + "\n\n" + v.r.PostFormValue("body") + v.r.PostFormValue("document"))
	}
	v.session, v.Token = "", ""
	show(v, "door", "", "Sign in", d)
}

func (c *Console) signedIn(handle func(*visit)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := c.visit(w, r)
		if err := r.ParseForm(); err != nil {
			v.fail(api.Errorf(http.StatusRequestEntityTooLarge, "the form is damaged, or over the limit of %s; go back, and what you typed is still there", text.Size(formBytes)))
			return
		}
		var err error
		v.session = v.cookie("session")
		v.caller, err = c.Service.Session(r.Context(), v.session)
		posted := r.Method == http.MethodPost
		switch v.Token = v.sign(""); {
		case errors.Is(err, api.ErrSignedOut):
			v.status = http.StatusUnauthorized
			v.showDoor(map[bool]string{true: "You were signed out, so nothing was changed."}[posted])
		case err != nil:
			v.showDoor(v.explain(err))
		case posted && !hmac.Equal([]byte(r.PostFormValue("csrf")), []byte(v.Token)):
			v.status = http.StatusForbidden
			v.showDoor("That form is not from this session, so nothing was changed.")
		default:
			v.enter(handle)
		}
	}
}

func (v *visit) enter(handle func(*visit)) {
	v.Note(v.r, v.caller, "")
	agent, err := v.caller.May(api.Owner, v.r.PathValue("agent"))
	v.Admin, v.Person = v.caller.Role == api.Admin, v.caller.Name
	if v.Agent = agent; err == nil {
		err = v.findAgent()
	}
	if err != nil {
		v.Agent, _ = v.caller.May(api.Owner, "") // a session has that role
	}
	if v.Base = baseOf(v.Agent); v.r.Method == http.MethodPost {
		v.Here = v.back()
	}
	if err != nil {
		v.fail(err)
		return
	}
	handle(v)
}

// findAgent fails for a mistyped one. An agent that was never added may still have assignments, or skills.
func (v *visit) findAgent() error {
	agent, err := try(v, api.GetAgent, v.scope())
	if v.Learns = agent.SkillLearning || slices.Contains(agent.Tools, tools.SaveSkill); !hasStatus(err, http.StatusNotFound) {
		return nil // any other failure is the page's to tell
	}
	assigned, _ := try(v, api.GetMatrix, api.MatrixInput{AgentQuery: v.Agent, Paging: api.Paging{Limit: 1}})
	own, _ := try(v, api.GetLibrary, api.LibraryInput{Scoped: v.scope(), Tier: string(catalog.Private), Paging: api.Paging{Limit: 1}})
	if slices.Contains(assigned.Agents, v.Agent) || own.Matching > 0 {
		return nil
	}
	return err
}

func (v *visit) signIn(secret string, link bool) {
	secret = strings.TrimSpace(secret)
	openedAgain := link && v.cookie("session") != ""
	v.Here = Path

	// A guess must not reach the database once its address has had too many.
	if v.Limiter.Spent(v.r.RemoteAddr) && !v.Service.Knows(v.r.Context(), secret) {
		v.status = http.StatusTooManyRequests
		v.showDoor("Too many wrong tokens have come from this address. Wait, and check the token.")
		return
	}

	session, err := v.Service.SignIn(v.r.Context(), secret, link)
	if err == nil {
		v.setCookie("session", session, api.SessionLife)
		v.redirect(v.back())
		return
	}

	problem := v.explain(err)
	if !errors.Is(err, api.ErrSignedOut) {
		v.showDoor(problem)
		return
	}
	if openedAgain {
		v.redirect(Path)
		return
	}

	v.Limiter.Count(v.r.RemoteAddr)
	problem = "That token is not known, or has been revoked."
	if link {
		problem = "That link has been used, or is too old. Sign in with a token, or start the server again for a new link."
	}
	v.showDoor(problem)
}

func signOut(v *visit) {
	if err := v.Service.SignOut(v.r.Context(), v.session); err != nil {
		v.fail(err)
		return
	}
	v.setCookie("session", "", -time.Second)
	v.redirect(Path)
}
