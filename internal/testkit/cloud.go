package testkit

import (
	"bytes"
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

// StartCloud starts the stand-in for the length of a test. It needs sh and bash.
func StartCloud(t testing.TB) *Cloud {
	c := &Cloud{t: t}
	mux := http.NewServeMux()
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

// Env returns the variables that point knack at the stand-in.
func (c *Cloud) Env() []string {
	return []string{
		"E2B_API_KEY=" + CloudKey, "E2B_API_URL=" + c.url, "E2B_SANDBOX_URL=" + c.url + "/envd",
		"DAYTONA_API_KEY=" + CloudKey, "DAYTONA_API_URL=" + c.url + "/api",
		"TENKI_API_KEY=" + CloudKey, "TENKI_API_URL=" + c.url,
	}
}

// A Machine is one sandbox, whose home is a scratch folder.
type Machine struct {
	ID, Home string
	// Requests counts the requests for this sandbox, and Uploaded the bytes of their files.
	Requests, Uploaded atomic.Int64
	// Throttle is how many of the next requests get 429. Refuse is how many fail, with the key in their message.
	Throttle, Refuse atomic.Int64
	// Starting is how many more times the provider says that the sandbox is still starting.
	Starting atomic.Int64
	// Gate holds up each upload for as long as it is locked, and Held counts those that wait.
	Gate sync.Mutex
	Held atomic.Int64

	t        testing.TB
	paused   atomic.Bool
	shims    string
	commands sync.WaitGroup
}

// mvShim takes the place of mv in a sandbox. The file mv.fuse holds a number of calls, and at the last
// of those the shim kills the command that called it, or stalls until mv.stalled is removed.
const mvShim = `#!/bin/sh
if read -r n stall 2>/dev/null <"$0.fuse"; then
	if [ "$n" -gt 1 ]; then echo $((n - 1)) $stall >"$0.fuse"
	elif [ -z "$stall" ]; then rm "$0.fuse"; kill -9 $PPID; exit 1
	else rm "$0.fuse"; touch "$0.stalled" "$0.drop"; while [ -e "$0.stalled" ]; do sleep 0.02; done; fi
fi
PATH=${PATH#*:} exec mv "$@"
`

// Create returns a new sandbox, which is running.
func (c *Cloud) Create(home string) *Machine {
	m := &Machine{ID: strings.ToLower(rand.Text()), Home: home, t: c.t, shims: c.t.TempDir()}
	syscall.ForkLock.RLock() // or a child could hold it open, and it could not be run
	Must(c.t, os.WriteFile(filepath.Join(m.shims, "mv"), []byte(mvShim), 0o755))
	syscall.ForkLock.RUnlock()
	c.machines.Store(m.ID, m)
	return m
}

// Destroy makes the providers forget a sandbox.
func (c *Cloud) Destroy(m *Machine) { c.machines.Delete(m.ID) }

// SetPaused pauses or resumes the sandbox without telling knack.
func (m *Machine) SetPaused(paused bool) { m.paused.Store(paused) }

// CutOffAt kills the next change at one of its renames, and drops its connection.
func (m *Machine) CutOffAt(rename int) {
	Must(m.t, os.WriteFile(filepath.Join(m.shims, "mv.fuse"), fmt.Appendln(nil, rename), 0o644))
}

// OutliveAt drops the connection at one of the next change's renames, and stalls the change there.
// Resume lets the change go on, and waits for its end.
func (m *Machine) OutliveAt(rename int) (resume func()) {
	Must(m.t, os.WriteFile(filepath.Join(m.shims, "mv.fuse"), fmt.Appendln(nil, rename, "stall"), 0o644))
	return func() {
		Must(m.t, os.Remove(filepath.Join(m.shims, "mv.stalled")))
		m.commands.Wait()
	}
}

// admit returns a machine, or the HTTP status of a refusal.
// Inside says that the request goes to the sandbox itself, and so fails while that is paused.
func (c *Cloud) admit(id string, authorized, inside bool) (*Machine, int) {
	held, _ := c.machines.Load(id)
	m, known := held.(*Machine)
	if !authorized {
		return nil, http.StatusUnauthorized
	}
	if !known {
		return nil, http.StatusNotFound
	}

	m.Requests.Add(1)
	switch {
	case spend(&m.Throttle):
		return nil, http.StatusTooManyRequests
	case spend(&m.Refuse):
		return nil, http.StatusInternalServerError
	case inside && m.paused.Load():
		return nil, http.StatusBadGateway
	}
	return m, http.StatusOK
}

// state returns a provider's word for the state that a sandbox is in.
func state[T any](m *Machine, running, paused, starting T) T {
	if spend(&m.Starting) {
		return starting
	}
	if m.paused.Load() {
		return paused
	}
	return running
}

// spend counts down, and reports whether anything was left.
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
	m.Uploaded.Add(int64(len(data)))
	if err != nil {
		return err
	}
	if !strings.HasPrefix(path, m.Home+"/") {
		return errors.New("outside the home")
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

// run drops the request's connection if the command is killed, or if mvShim asks for that.
func (m *Machine) run(argv []string, input io.Reader) (stdout, stderr []byte, code int) {
	var out, errs bytes.Buffer
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = []string{"PATH=" + m.shims + ":" + os.Getenv("PATH")}
	cmd.Dir = m.shims
	cmd.Stdin = input
	cmd.Stdout = &out
	cmd.Stderr = &errs

	ended := make(chan error, 1)
	m.commands.Go(func() { ended <- cmd.Run() })
	for len(ended) == 0 {
		time.Sleep(time.Millisecond)
		isDropAsked := os.Remove(filepath.Join(m.shims, "mv.drop")) == nil
		if isDropAsked {
			panic(http.ErrAbortHandler)
		}
	}
	<-ended

	code = cmd.ProcessState.ExitCode()
	if code < 0 || code > 128 {
		panic(http.ErrAbortHandler)
	}
	return out.Bytes(), errs.Bytes(), code
}
