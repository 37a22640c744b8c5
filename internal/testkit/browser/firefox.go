package browser

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/knack/knack/internal/testkit"
)

// firefoxPreferences have Firefox choose a free port, resolve no name, and send nothing by itself.
const firefoxPreferences = `
user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.trr.mode", 5);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("app.update.disabledForTesting", true);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("toolkit.telemetry.enabled", false);
`

// A marionette speaks the protocol that is built into Firefox, and so needs no geckodriver, which Debian
// does not ship. A message is its length, a colon, and JSON.
type marionette struct {
	conn    net.Conn
	reader  *bufio.Reader
	lastID  int
	current string // the window that commands go to
}

// A firefox is one tab of Firefox.
type firefox struct {
	*marionette
	t      testing.TB
	window string
}

// OpenFirefox starts a Firefox that can resolve no name.
func OpenFirefox(t testing.TB) Tab {
	program, err := exec.LookPath("firefox-esr")
	if err != nil {
		testkit.Lacking(t, "firefox", "put firefox-esr on PATH")
	}

	profile := testkit.Dir(t, testkit.Files{"user.js": firefoxPreferences})
	cmd := exec.Command(program, "--headless", "--marionette", "--no-remote", "--profile", profile)
	cmd.Env = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "MOZ_CRASHREPORTER_DISABLE=1"}
	testkit.Must(t, cmd.Start())

	m := &marionette{}
	t.Cleanup(func() {
		// Quitting lets Firefox's other processes end before their profile is deleted.
		if m.conn == nil || m.call("Marionette:Quit", parameters{}, &struct{}{}) != nil {
			_ = cmd.Process.Kill()
		}
		_ = cmd.Wait()
	})
	testkit.Must(t, m.connect(profile))

	var window reply[string]
	testkit.Must(t, m.call("WebDriver:NewSession", parameters{}, &struct{}{}))
	testkit.Must(t, m.call("WebDriver:GetWindowHandle", parameters{}, &window))
	m.current = window.Value
	return Tab{t: t, driver: firefox{marionette: m, t: t, window: window.Value}}
}

// connect waits for Firefox to write its port in its profile.
func (m *marionette) connect(profile string) error {
	const longestStart = 2 * time.Minute
	for start := time.Now(); time.Since(start) < longestStart; time.Sleep(100 * time.Millisecond) {
		port, _ := os.ReadFile(filepath.Join(profile, "MarionetteActivePort"))
		if len(port) == 0 {
			continue
		}

		conn, err := net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(port)))
		if err != nil {
			return err
		}
		m.conn = conn
		m.reader = bufio.NewReader(conn)
		_, err = m.read() // its greeting
		return err
	}
	return fmt.Errorf("firefox did not start in %v", longestStart)
}

func (m *marionette) read() ([]byte, error) {
	var length int
	if _, err := fmt.Fscanf(m.reader, "%d:", &length); err != nil {
		return nil, err
	}
	message := make([]byte, length)
	_, err := io.ReadFull(m.reader, message)
	return message, err
}

// parameters are those of all the commands that are used here.
type parameters struct {
	URL    string `json:"url,omitempty"`
	Script string `json:"script,omitempty"`
	Using  string `json:"using,omitempty"`
	Value  string `json:"value,omitempty"`
	ID     string `json:"id,omitempty"`
	Text   string `json:"text,omitempty"`
	Handle string `json:"handle,omitempty"`
}

type reply[T any] struct{ Value T }

// call sends [0, ID, command, parameters], and reads [1, ID, error, result].
func (m *marionette) call(command string, in parameters, result any) error {
	m.lastID++
	message, err := json.Marshal([]any{0, m.lastID, command, in})
	if err != nil {
		return err
	}
	if err := m.conn.SetDeadline(time.Now().Add(2 * time.Minute)); err != nil {
		return err
	}
	if _, err := fmt.Fprintf(m.conn, "%d:%s", len(message), message); err != nil {
		return err
	}

	answer, err := m.read()
	if err != nil {
		return err
	}
	var parts [4]json.RawMessage
	if err := json.Unmarshal(answer, &parts); err != nil {
		return err
	}
	if failure := string(parts[2]); failure != "null" {
		return fmt.Errorf("%s: %.300s", command, failure)
	}
	return json.Unmarshal(parts[3], result)
}

// do is call in this tab.
func (f firefox) do(command string, in parameters, result any) error {
	if f.current != f.window {
		if err := f.call("WebDriver:SwitchToWindow", parameters{Handle: f.window}, &struct{}{}); err != nil {
			return err
		}
		f.current = f.window
	}
	return f.call(command, in, result)
}

func (f firefox) navigate(url string) error {
	return f.do("WebDriver:Navigate", parameters{URL: url}, &struct{}{})
}

func (f firefox) evaluate(expression string) (string, error) {
	var value reply[string]
	err := f.do("WebDriver:ExecuteScript", parameters{Script: "return " + expression}, &value)
	return value.Value, err
}

// onElement runs a command on an element, and waits for one that a page has yet to show.
func (f firefox) onElement(selector, command, text string) error {
	const elementKey = "element-6066-11e4-a52e-4f735466cecf" // fixed by WebDriver's specification

	testkit.Eventually(f.t, func() error {
		var found reply[map[string]string]
		err := f.do("WebDriver:FindElement", parameters{Using: "css selector", Value: selector}, &found)
		if err != nil {
			return err
		}
		return f.do(command, parameters{ID: found.Value[elementKey], Text: text}, &struct{}{})
	})
	return nil
}

func (f firefox) click(selector string) error {
	return f.onElement(selector, "WebDriver:ElementClick", "")
}

func (f firefox) sendKeys(selector, keys string) error {
	return f.onElement(selector, "WebDriver:ElementSendKeys", keys)
}

func (f firefox) newTab() driver {
	var opened struct{ Handle string }
	testkit.Must(f.t, f.do("WebDriver:NewWindow", parameters{}, &opened))
	return firefox{marionette: f.marionette, t: f.t, window: opened.Handle}
}
