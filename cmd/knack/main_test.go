package main

import (
	"crypto/elliptic"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/knack/knack/internal/testkit"
)

// TestMain puts this program on PATH as knack, for the scripts and MCP clients.
func TestMain(m *testing.M) {
	// A race-detecting binary otherwise lingers for a second at every exit.
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){"knack": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			env.Vars = append(env.Vars, testkit.GitEnv...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE COMMAND...: runs a command, which must end with that code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				got := "exit status 0"
				if err := ts.Exec(args[1], args[2:]...); err != nil {
					got = err.Error()
				}
				if got != "exit status "+args[0] {
					ts.Fatalf("%s, want %s", got, args[0])
				}
			},
			// commit DIR: commits all that is in a folder, and makes it a repository if need be.
			"commit": func(ts *testscript.TestScript, _ bool, args []string) { testkit.Commit(t, ts.MkAbs(args[0]), nil) },
			// isjson: standard output is one JSON value.
			"isjson": func(ts *testscript.TestScript, _ bool, _ []string) {
				if !json.Valid([]byte(ts.ReadFile("stdout"))) {
					ts.Fatalf("standard output is not one JSON value")
				}
			},
			// keygen NAME: writes a key as NAME.pem and NAME.pub, and puts its fingerprint in $NAME.
			"keygen": func(ts *testscript.TestScript, _ bool, args []string) {
				key := testkit.NewKey(t, elliptic.P256())
				testkit.Write(t, ts.MkAbs("."), testkit.Files{args[0] + ".pem": key.Private, args[0] + ".pub": key.Public})
				ts.Setenv(args[0], fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(key.Public))))
			},
			// today FILE: replaces each TODAY in a file with the date in UTC.
			"today": func(ts *testscript.TestScript, _ bool, args []string) {
				dated := strings.ReplaceAll(ts.ReadFile(args[0]), "TODAY", time.Now().UTC().Format(time.DateOnly))
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(dated), 0o644))
			},
			// put FILE TEXT: writes text with Go's escapes.
			"put": func(ts *testscript.TestScript, _ bool, args []string) {
				content, err := strconv.Unquote(`"` + args[1] + `"`)
				ts.Check(err)
				ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[0])), 0o755))
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(content), 0o644))
			},
		},
	})
}
