//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

// badValues name no file outside a test's own folder, and no host.
var badValues = []string{strings.Repeat("a", 300), "nul\x00byte", "not\xffutf8", " ", "Bad Name!", "-1", "999"}

type schema struct {
	Ref        string `json:"$ref"`
	Type       string
	Required   []string
	Properties map[string]schema
}

type operationSpec struct {
	Parameters  []struct{ Name, In string }
	RequestBody struct {
		Content map[string]struct{ Schema schema }
	}
}

type openAPI struct {
	Paths      map[string]map[string]operationSpec
	Components struct{ Schemas map[string]schema }
}

// TestBadInputIsNeverAFailureOfTheGateway gives each parameter and field of each route each bad value in turn.
func TestBadInputIsNeverAFailureOfTheGateway(t *testing.T) {
	t.Parallel()
	suite := func(t *testing.T, env []string) {
		r := serve(t, t.TempDir(), env)
		document := parse[openAPI](t, r.admin("GET /openapi.json", 200))

		sent := 0
		for pattern, methods := range document.Paths {
			for method, op := range methods {
				restoreFixture(r)
				for _, request := range document.badRequests(strings.ToUpper(method), pattern, op) {
					sent++
					answer, _ := r.send(adminToken, request)
					if !strings.ContainsAny(answer[:1], "234") {
						t.Errorf("%.160s\n%.300s", strings.ReplaceAll(request, badValues[0], "LONG"), answer)
					}
				}
			}
		}
		if sent < 1000 {
			t.Errorf("only %d requests", sent)
		}
		r.admin("GET /api/agents/ops/library/own-skill/file?path="+badValues[0], 404)
	}
	t.Run("SQLite", func(t *testing.T) { suite(t, nil) })
	t.Run("PostgreSQL and S3", func(t *testing.T) { suite(t, startCluster(t).env()) })
}

// restoreFixture brings back what the good values name, which the route before may have removed.
func restoreFixture(r *replica) {
	r.admin("PUT /api/admin/agents/ops", 200)
	r.admin(registering("own-skill", testkit.Skill("own-skill", "Deploy a service")), 201)
	r.admin("POST /api/agents/ops/skills/own-skill/enable", 200)
}

func (d openAPI) badRequests(method, pattern string, op operationSpec) []string {
	good := map[string]string{"agentId": "ops", "tool": "load_skill", "entry": "1"}
	if strings.HasPrefix(pattern, "/api/proposals") {
		good["id"] = "1"
	}

	fields := op.RequestBody.Content["application/json"].Schema
	if fields.Ref != "" {
		fields = d.Components.Schemas[path.Base(fields.Ref)]
	}
	if strings.HasSuffix(pattern, "{tool}") {
		fields.Properties = map[string]schema{"name": {Type: "string"}, "file": {Type: "string"}}
		fields.Required = []string{"name"}
	}
	goodBody := map[string]string{}
	for _, name := range fields.Required {
		if fields.Properties[name].Type == "string" {
			goodBody[name] = "own-skill"
		}
	}

	// request is good in all but the one parameter that it names, and its body.
	request := func(parameter, bad string, body map[string]string) string {
		address, query := pattern, url.Values{}
		for _, p := range op.Parameters {
			value := "own-skill"
			if p.Name == parameter {
				value = bad
			} else if good[p.Name] != "" {
				value = good[p.Name]
			}
			address = strings.Replace(address, "{"+p.Name+"}", url.PathEscape(value), 1)
			if p.In == "query" && p.Name == parameter {
				query.Set(p.Name, bad)
			}
		}
		encoded, _ := json.Marshal(body) // strings
		return fmt.Sprintf("%s %s?%s %s", method, address, query.Encode(), encoded)
	}

	var requests []string
	for _, bad := range badValues {
		for _, p := range op.Parameters {
			requests = append(requests, request(p.Name, bad, goodBody))
		}
		for name, field := range fields.Properties {
			if field.Type == "string" {
				body := maps.Clone(goodBody)
				body[name] = bad
				requests = append(requests, request("", "", body))
			}
		}
	}
	return append(requests, request("", "", goodBody))
}

func TestTheConsoleRefusesAnUnknownAction(t *testing.T) {
	t.Parallel()
	r := serve(t, t.TempDir(), nil)
	r.admin(`PUT /api/admin/agents/ops {"skillLearning":true}`, 200)
	r.admin(`POST /api/agents/ops/tools/save_skill {"name":"cut","description":"Cut a release.","body":"Tag it."}`, 200)

	admin := newVisitor(r)
	admin.sees(200, "/console/sign-in", "token="+adminToken)
	admin.sees(404, "/console/agents/ops/proposals/1/aprove", admin.csrf)
	admin.sees(404, "/console/agents/ops/updates/cut/aprove", admin.csrf)
	r.admin("GET /api/proposals/1", 200, `"status":"pending"`)
}
