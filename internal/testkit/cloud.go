package testkit

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// CloudKey is the key of every stand-in provider.
const CloudKey = "tk_the-key-of-the-tests"

// A Cloud stands in for E2B, Daytona and Tenki on loopback. It frames their protocols by hand, so
// that it shares no mistake with the clients' library, and it really runs their commands.
type Cloud struct {
	t        testing.TB
	url      string
	machines sync.Map // of *Machine, by ID
}

// StartCloud needs sh and bash.
func StartCloud(t testing.TB) *Cloud {
	c, mux := &Cloud{t: t}, http.NewServeMux()
	c.e2b(mux)
	c.daytona(mux)
	c.tenki(mux)
	server := httptest.NewUnstartedServer(mux)
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

// Env points knack at it.
func (c *Cloud) Env() []string {
	return []string{
		"E2B_API_KEY=" + CloudKey, "E2B_API_URL=" + c.url, "E2B_SANDBOX_URL=" + c.url + "/envd",
		"DAYTONA_API_KEY=" + CloudKey, "DAYTONA_API_URL=" + c.url + "/api", "TENKI_API_KEY=" + CloudKey, "TENKI_API_URL=" + c.url,
	}
}

// A Machine is one sandbox, whose home is a scratch folder.
type Machine struct {
	ID, Home string
	// Requests counts all that concern it, and Uploaded their files' bytes.
	Requests, Uploaded atomic.Int64
	// Throttle is how many requests will be turned away, and Refuse how many will fail with the key in their message.
	Throttle, Refuse atomic.Int64
	// Starting is for how many questions it will say that it is.
	Starting atomic.Int64
	// Gate holds up each upload for as long as it is locked, and Held counts those that wait.
	Gate sync.Mutex
	Held atomic.Int64

	t        testing.TB
	paused   atomic.Bool
	shims    string
	commands sync.WaitGroup
}

// A command is killed, or stalls, at the call of mv that the fuse counts down to.
const mvShim = `#!/bin/sh
if read -r n stall 2>/dev/null <"$0.fuse"; then
	if [ "$n" -gt 1 ]; then echo $((n - 1)) $stall >"$0.fuse"
	elif [ -z "$stall" ]; then rm "$0.fuse"; kill -9 $PPID; exit 1
	else rm "$0.fuse"; touch "$0.stalled" "$0.drop"; while [ -e "$0.stalled" ]; do sleep 0.02; done; fi
fi
PATH=${PATH#*:} exec mv "$@"
`

// Create returns a running one.
func (c *Cloud) Create(home string) *Machine {
	m := &Machine{ID: strings.ToLower(rand.Text()), Home: home, t: c.t, shims: c.t.TempDir()}
	syscall.ForkLock.RLock() // or a child could hold it open, and it could not be run
	Must(c.t, os.WriteFile(filepath.Join(m.shims, "mv"), []byte(mvShim), 0o755))
	syscall.ForkLock.RUnlock()
	c.machines.Store(m.ID, m)
	return m
}

// Destroy makes one unknown.
func (c *Cloud) Destroy(m *Machine) { c.machines.Delete(m.ID) }

// SetPaused does not tell knack.
func (m *Machine) SetPaused(paused bool) { m.paused.Store(paused) }

// CutOffAt kills the next change at one of its renames, and drops its connection.
func (m *Machine) CutOffAt(rename int) {
	Must(m.t, os.WriteFile(filepath.Join(m.shims, "mv.fuse"), fmt.Appendln(nil, rename), 0o644))
}

// OutliveAt drops the connection there, and stalls the change. Resume lets it go on, and waits for its end.
func (m *Machine) OutliveAt(rename int) (resume func()) {
	Must(m.t, os.WriteFile(filepath.Join(m.shims, "mv.fuse"), fmt.Appendln(nil, rename, "stall"), 0o644))
	return func() {
		Must(m.t, os.Remove(filepath.Join(m.shims, "mv.stalled")))
		m.commands.Wait()
	}
}

// admit returns a machine, or the HTTP status of a refusal. Inside is for a request that a paused one cannot take.
func (c *Cloud) admit(id string, authorized, inside bool) (*Machine, int) {
	held, _ := c.machines.Load(id)
	m, known := held.(*Machine)
	if !authorized {
		return nil, http.StatusUnauthorized
	} else if !known {
		return nil, http.StatusNotFound
	}
	switch m.Requests.Add(1); {
	case spend(&m.Throttle):
		return nil, http.StatusTooManyRequests
	case spend(&m.Refuse):
		return nil, http.StatusInternalServerError
	case inside && m.paused.Load():
		return nil, http.StatusBadGateway
	}
	return m, http.StatusOK
}

// state picks among a provider's words.
func state[T any](m *Machine, running, paused, starting T) T {
	if spend(&m.Starting) {
		return starting
	} else if m.paused.Load() {
		return paused
	}
	return running
}

func spend(n *atomic.Int64) bool { return n.Load() > 0 && n.Add(-1) >= 0 }

func (c *Cloud) admitHTTP(w http.ResponseWriter, id string, authorized, inside bool) *Machine {
	m, status := c.admit(id, authorized, inside)
	if m == nil {
		w.Header().Set("Retry-After", "1")
		http.Error(w, fmt.Sprintf(`{"code":%d,"message":"no, for %s"}`, status, CloudKey), status)
	}
	return m
}

func (m *Machine) write(path string, content io.Reader) error {
	m.Held.Add(1)
	m.Gate.Lock()
	m.Held.Add(-1)
	m.Gate.Unlock()
	data, err := io.ReadAll(content)
	if m.Uploaded.Add(int64(len(data))); err != nil || !strings.HasPrefix(path, m.Home+"/") {
		return cmp.Or(err, errors.New("outside the home"))
	}
	return os.WriteFile(path, data, 0o644)
}

func (m *Machine) upload(w http.ResponseWriter, r *http.Request) {
	file, _, err := r.FormFile("file")
	if err == nil {
		err = m.write(r.URL.Query().Get("path"), file)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

func (m *Machine) run(argv []string, input io.Reader) (stdout, stderr []byte, code int) {
	var out, errs bytes.Buffer
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = []string{"PATH=" + m.shims + ":" + os.Getenv("PATH")}, m.shims, input, &out, &errs
	ended := make(chan error, 1)
	m.commands.Go(func() { ended <- cmd.Run() })
	for len(ended) == 0 {
		if time.Sleep(time.Millisecond); os.Remove(filepath.Join(m.shims, "mv.drop")) == nil {
			panic(http.ErrAbortHandler)
		}
	}
	<-ended
	if code = cmd.ProcessState.ExitCode(); code < 0 || code > 128 {
		panic(http.ErrAbortHandler)
	}
	return out.Bytes(), errs.Bytes(), code
}
