//go:build linux

package script

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/knack/knack/internal/testkit"
)

// TestMain lets the test binary be its own supervisor, as knack is.
func TestMain(m *testing.M) {
	UseSupervisor()
	os.Exit(m.Run())
}

// eachWay runs a test as in knack itself, and as in a program that embeds it.
func eachWay(t *testing.T, test func(t *testing.T, supervised bool)) {
	t.Run("supervised", func(t *testing.T) { test(t, true) })
	t.Run("embedded", func(t *testing.T) {
		runSupervised = nil
		t.Cleanup(UseSupervisor)
		test(t, false)
	})
}

func runBash(t *testing.T, code string, limit time.Duration) (outcome *Outcome, dir string) {
	t.Helper()
	dir = testkit.Dir(t, testkit.Files{"run.sh": code, "child.sh": "echo $$ > pid.new; mv pid.new pid; exec sleep 60"})
	bash, err := LanguageOf("bash", "", nil)
	testkit.Must(t, err)

	runner := Runner{Dir: dir, Timeout: limit, MaxOutput: 1000}
	outcome, err = runner.Run(t.Context(), bash, filepath.Join(dir, "run.sh"), nil, nil)
	testkit.Must(t, err)
	return outcome, dir
}

func wantChildGone(t *testing.T, dir string) {
	t.Helper()
	pid, err := os.ReadFile(filepath.Join(dir, "pid"))
	testkit.Must(t, err)

	testkit.Eventually(t, func() error {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%s/stat", strings.TrimSpace(string(pid))))
		if len(stat) > 0 && !strings.Contains(string(stat), ") Z ") {
			return errors.New("the child still runs")
		}
		return nil
	})
}

func TestNoChildOutlivesItsScript(t *testing.T) {
	const untilStarted = "\nuntil [ -e pid ]; do sleep 0.01; done\n"

	eachWay(t, func(t *testing.T, supervised bool) {
		starts := map[string]string{
			"own group":   "set -m; sh child.sh &",
			"own session": "setsid sh child.sh &",
			"double fork": "(setsid sh child.sh >/dev/null 2>&1 &)",
		}
		if supervised {
			starts["no environment"] = "(env -i setsid sh child.sh >/dev/null 2>&1 &)"
		}

		for name, start := range starts {
			t.Run(name+" at the end", func(t *testing.T) {
				t.Parallel()
				outcome, dir := runBash(t, start+untilStarted+"exit 3", time.Minute)
				if outcome.ExitCode != 3 || outcome.TimedOut {
					t.Errorf("got %+v", outcome)
				}
				wantChildGone(t, dir)
			})
			t.Run(name+" at the limit", func(t *testing.T) {
				t.Parallel()
				outcome, dir := runBash(t, start+untilStarted+"sleep 60", 2*time.Second)
				if outcome.Signal != "killed" || !outcome.TimedOut {
					t.Errorf("got %+v", outcome)
				}
				wantChildGone(t, dir)
			})
		}
	})
}

func TestASignalAndAChildsOutputAreReported(t *testing.T) {
	eachWay(t, func(t *testing.T, _ bool) {
		outcome, _ := runBash(t, "exec > >(cat); echo written; kill -TERM $$", time.Minute)
		if outcome.ExitCode != -1 || outcome.Signal != "terminated" || outcome.Stdout != "written\n" {
			t.Errorf("got %+v", outcome)
		}
	})
}
