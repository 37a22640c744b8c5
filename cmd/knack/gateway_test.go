//go:build unix

package main

import (
	"bufio"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/testkit"
)

const adminToken = "the-admin-token-of-the-tests"

// A replica is a running knack serve.
type replica struct {
	t         *testing.T
	url, home string
	env       []string
	cmd       *exec.Cmd
	printed   string
}

// serve starts one with its own admin token, unless env says otherwise.
func serve(t *testing.T, home string, env []string, args ...string) *replica {
	t.Helper()
	r := &replica{t: t, home: home, env: env, cmd: command(home, "knack", append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)}
	r.cmd.Env = slices.Concat(r.cmd.Env, []string{"KNACK_ADMIN_TOKEN=" + adminToken}, env)
	log, err := os.Create(filepath.Join(home, "log"))
	testkit.Must(t, err)
	defer log.Close()
	r.cmd.Stderr = log
	out, err := r.cmd.StdoutPipe()
	testkit.Must(t, errors.Join(err, r.cmd.Start()))
	t.Cleanup(r.stop)
	for lines := bufio.NewScanner(out); r.url == ""; r.printed += lines.Text() + "\n" {
		if !lines.Scan() {
			t.Fatalf("it ended: %s", read(home, "log"))
		}
		_, r.url, _ = strings.Cut(lines.Text(), "serving on ")
	}
	return r
}

func (r *replica) stop() {
	if r.cmd.ProcessState == nil {
		_ = r.cmd.Process.Signal(syscall.SIGTERM) // Wait tells if it had ended
		if err := r.cmd.Wait(); err != nil {
			r.t.Errorf("%v: %s", err, read(r.home, "log"))
		}
	}
}

// send takes "METHOD /path body", and returns "STATUS body". Headers are pairs.
func (r *replica) send(token, request string, headers ...string) (string, http.Header) {
	method, rest, _ := strings.Cut(request, " ")
	path, body, _ := strings.Cut(rest, " ")
	req, _ := http.NewRequestWithContext(r.t.Context(), method, r.url+path, strings.NewReader(body))
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err.Error(), nil
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	return fmt.Sprintf("%d %s", resp.StatusCode, answer), resp.Header
}

// as fails unless the answer has a status and every part.
func (r *replica) as(token, request string, status int, parts ...string) string {
	r.t.Helper()
	answer, _ := r.send(token, request)
	body, right := strings.CutPrefix(answer, fmt.Sprint(status, " "))
	if !right {
		r.t.Fatalf("%.200s: got %.2000s, want %d", request, answer, status)
	}
	if strings.Contains(body, `":null`) || strings.HasPrefix(body, "null") {
		r.t.Errorf("%.200s: the OpenAPI document promises no null: %.2000s", request, body)
	}
	testkit.WantText(r.t, body, parts...)
	return body
}

func (r *replica) admin(request string, status int, parts ...string) string {
	r.t.Helper()
	return r.as(adminToken, request, status, parts...)
}

// soon waits for an answer with a part.
func (r *replica) soon(token, request, part string) {
	r.t.Helper()
	testkit.Eventually(r.t, func() error {
		if answer, _ := r.send(token, request); !strings.Contains(answer, part) {
			return fmt.Errorf("%s: no %q in %.500s", request, part, answer)
		}
		return nil
	})
}

func (r *replica) token(agent, role string) string {
	r.t.Helper()
	r.admin("PUT /api/admin/agents/"+agent, 200)
	return parse[struct{ Token string }](r.t, r.admin("POST /api/admin/agents/"+agent+`/tokens {"role":"`+role+`"}`, 200)).Token
}

func parse[T any](t *testing.T, encoded string) (value T) {
	t.Helper()
	testkit.Must(t, json.Unmarshal([]byte(encoded), &value))
	return value
}

// registering is the request that uploads a skill.
func registering(id, document string) string {
	files, _ := tree.New([]tree.File{tree.Plain("SKILL.md", []byte(document), false)})
	return strings.Replace(publishing(id, files), `"force":true,`, "", 1)
}

// knack runs a command against the replica, from another home, and returns all that it prints.
func (r *replica) knack(token string, code int, args ...string) string {
	r.t.Helper()
	cmd := command(r.home, "knack", args...)
	cmd.Env = append(cmd.Env, "HOME="+r.t.TempDir(), "KNACK_SERVER="+r.url, "KNACK_TOKEN="+token)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		r.t.Fatalf("knack %v: %v\n%s", args, cmd.ProcessState, out)
	}
	return string(out)
}

// A cluster is PostgreSQL and MinIO.
type cluster struct {
	testkit.Postgres
	testkit.MinIO
}

func startCluster(t *testing.T) cluster {
	return cluster{testkit.StartPostgres(t), testkit.StartMinIO(t)}
}

// env is that of a new, empty installation.
func (c cluster) env() []string {
	_, bucket := c.Bucket()
	return []string{"KNACK_DATABASE_URL=" + c.Database(), "KNACK_BLOB_URL=" + bucket, "AWS_ACCESS_KEY_ID=" + testkit.S3Key, "AWS_SECRET_ACCESS_KEY=" + testkit.S3Key}
}

// TestTheAPI runs one suite on both kinds of storage.
func TestTheAPI(t *testing.T) {
	t.Parallel()
	suite := func(t *testing.T, env func() []string) {
		for name, test := range map[string]func(*testing.T, []string){
			"registering": registeringAndAssigning, "syncing": syncing, "starting": starting, "roles": everyRouteChecksItsRole,
			"agents": agentsOverTheNetwork, "commands": commandsOnAGateway, "MCP": mcpOverHTTP, "console": consoleGuards,
			"recalls":             recallsOverHTTP,
			"telling hosts":       tellingHosts,
			"settings in history": settingsInHistory,
			"groups":              groupsOnAGateway,
			"apply":               applyingOnAGateway,
			"questions":           askingAboutTheFleet,
			"rollout":             rollingOutToAGroup,
			"rollout rule":        abortingByTheRule,
		} {
			t.Run(name, func(t *testing.T) { test(t, env()) })
		}
	}
	t.Run("SQLite", func(t *testing.T) { suite(t, func() []string { return nil }) })
	t.Run("PostgreSQL and S3", func(t *testing.T) { suite(t, startCluster(t).env) })
}

func everyRouteChecksItsRole(t *testing.T, env []string) {
	r := serve(t, t.TempDir(), env)
	tokens := map[string]string{"agent": r.token("ops", "agent"), "owner": r.token("ops", "owner"), "stranger": r.token("other", "owner")}
	document := parse[struct {
		Paths map[string]map[string]struct {
			Role string `json:"x-role"`
		}
	}](t, r.admin("GET /openapi.json", 200))
	walked, parameter := 0, regexp.MustCompile(`\{\w+\}`)
	for pattern, methods := range document.Paths {
		for method, op := range methods {
			request := strings.ToUpper(method) + " " + parameter.ReplaceAllString(strings.Replace(pattern, "{agentId}", "ops", 1), "1")
			if walked++; pattern == "/healthz" {
				r.as("", request, 200)
				continue
			}
			// The document's word is checked against the contract's, and not taken on trust.
			if strings.HasPrefix(pattern, "/api/admin/") && op.Role != "admin" ||
				op.Role == "agent" && !regexp.MustCompile(`/(index|tools|tools/\{tool\}|commands|resolve|raw|turns|outcomes|status|mcp|openapi.json|sandbox(/\w+)?)$`).MatchString(pattern) {
				t.Errorf("%s is open to an %s", request, op.Role)
			}
			r.as("", request, 401, `"code":"unauthorized"`)
			for holder, token := range tokens {
				allowed := op.Role == "agent" || op.Role == "owner" && holder != "agent"
				if holder == "stranger" && strings.Contains(pattern, "{agentId}") {
					allowed = false
				}
				if answer, _ := r.send(token, request); strings.HasPrefix(answer, "403 ") == allowed || answer[0] == '5' {
					t.Errorf("%s with the %s's token: %.200s", request, holder, answer)
				}
			}
		}
	}
	if walked < 60 {
		t.Errorf("only %d routes", walked)
	}
}

func TestTheGatewaysGuards(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	r := serve(t, home, []string{"KNACK_ADMIN_TOKEN="}, "--allow-host", "skills.example")
	made := regexp.MustCompile(`knack_\w+`).FindString(r.printed)
	for status, headers := range map[string][]string{
		"200": {"Host", "Skills.Example:1", "Origin", "http://skills.example:1"}, "403": {"Host", "other.example"}, "403 ": {"Origin", "http://other.example"}, "403 {": {"Origin", "null"},
	} {
		if answer, _ := r.send(made, "GET /api/admin/skills", headers...); !strings.HasPrefix(answer, status) {
			t.Errorf("%v: %s", headers, answer)
		}
	}
	r.as(made, "GET /nowhere", 404, `"code":"not_found"`)
	r.as(made, "PUT /api/admin/skills", 405)
	r.as(made, "POST /api/admin/skills {", 400, `"code":"validation_error"`)
	answer, _ := r.send(made, "POST /api/agents/default/turns "+strings.Repeat(" ", 17<<20), "Expect", "100-continue")
	testkit.WantText(t, answer, "413 ", "16 MiB")
	r.soon("wrong", "GET /api/admin/skills", "429 ")
	r.as(made, "GET /metrics", 200, `route="GET /api/admin/skills",status="200"} 1`, "knack_skills 7")

	// A request under way is answered before the gateway stops.
	conn, err := net.Dial("tcp", strings.TrimPrefix(r.url, "http://"))
	testkit.Must(t, err)
	defer conn.Close()
	fmt.Fprintf(conn, "PUT /api/admin/agents/late HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n", made)
	_, err = conn.Read(make([]byte, 100))
	testkit.Must(t, errors.Join(err, r.cmd.Process.Signal(syscall.SIGTERM)))
	r.soon("", "GET /healthz", "refused")
	fmt.Fprint(conn, "{}")
	late, _ := io.ReadAll(conn)
	testkit.WantText(t, string(late), "200 OK")
	testkit.Must(t, r.cmd.Wait())
	if kept := read(home, ".knack/knack.db") + read(home, "log"); strings.Contains(kept, made) || !strings.Contains(kept, `"level":"WARN","msg":"request"`) {
		t.Error("the token is kept, or a refusal is not logged")
	}

	again := serve(t, home, []string{"KNACK_ADMIN_TOKEN="})
	if again.as(made, "GET /api/admin/tokens", 200, `"id":"first"`); strings.Contains(again.printed, "token") {
		t.Errorf("it printed %s", again.printed)
	}
	again.as(strings.TrimSpace(mustRun(t, home, "agent", "token", "--admin")), "DELETE /api/admin/tokens/first", 200)
	again.as(made, "GET /api/admin/tokens", 401)
}

func TestTLS(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // of a certificate for loopback
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	testkit.Must(t, err)
	r := serve(t, testkit.Dir(t, testkit.Files{
		"cert": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})), "key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	}), nil, "--tls-cert", "cert", "--tls-key", "key")
	resp, err := lender.Client().Get(r.url + "/healthz")
	testkit.Must(t, err)
	if resp.Body.Close(); resp.StatusCode != http.StatusOK || resp.TLS == nil {
		t.Errorf("got %v", resp)
	}
}
