package gateway

import (
	"cmp"
	"errors"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text"
)

var ownErrors sync.Once

func (g *Gateway) newAPI() huma.API {
	ownErrors.Do(func() {
		huma.DefaultArrayNullable = false
		huma.NewError = func(status int, message string, details ...error) huma.StatusError {
			for _, detail := range details {
				if d, ok := errors.AsType[*huma.ErrorDetail](detail); ok {
					message += "; " + strings.TrimPrefix(d.Location+": ", ": ") + d.Message // and not the value, which may be huge
				}
			}
			if status == http.StatusUnprocessableEntity {
				status = http.StatusBadRequest
			}
			return api.Errorf(status, "%s", text.Shorten(message, 1000))
		}
	})
	return humago.New(g.mux, huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0", Info: &huma.Info{Title: "knack", Version: g.Service.Version},
			Components: &huma.Components{
				Schemas:         huma.NewMapRegistry("#/components/schemas/", schemaName),
				SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
			},
		},
		Formats: huma.DefaultFormats, DefaultFormat: "application/json",
	})
}

func operation(id, method, path string, role api.Role, summary string) huma.Operation {
	op := huma.Operation{OperationID: id, Method: method, Path: path, Summary: summary, Tags: []string{role.String()}}
	if path != healthPath {
		op.Security, op.Extensions = []map[string][]string{{"token": {}}}, map[string]any{"x-role": role.String()}
	}
	return op
}

// namesakes has the types whose own names are taken or say too little. Generated clients use
// these names, so no package's name is part of one.
var namesakes = map[string]string{
	"api.Row": "LibrarySkill", "author.Save": "SaveRequest", "author.Destination": "SaveTarget", "catalog.Problem": "SkippedSkill",
	"config.Curator": "CuratorSettings", "curator.Action": "CuratorAction", "curator.Change": "Moved", "curator.Report": "CuratorReport",
	"curator.Skill": "CuratedSkill", "delivery.Order": "PullOrder", "delivery.Report": "PullReport", "delivery.Status": "SandboxStatus",
	"fleet.Entry": "ScannedSkill", "fleet.Skill": "RegisteredSkill", "install.Link": "ClientLink", "origin.Record": "Receipt",
	"origin.Registration": "RegistryOrigin", "sandbox.Plan": "SandboxPlan", "scan.Finding": "ScanFinding", "scan.Report": "ScanReport",
	"skill.File": "SkillFile", "skill.Finding": "ValidationFinding", "skill.Report": "ValidationReport", "store.Event": "AuditEvent",
}

func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return cmp.Or(namesakes[t.String()], huma.DefaultSchemaNamer(t, hint))
}

func declareHeaders(responses map[string]*huma.Response, status int, method string, in reflect.Type) {
	names := []string{api.ChangedHeader, api.WarningHeader}
	if method == http.MethodGet {
		names, responses["304"] = []string{"ETag"}, &huma.Response{Description: "It still has the ETag in If-None-Match"}
	}
	if _, paged := in.FieldByName("Cursor"); paged {
		names = append(names, api.NextHeader, api.TotalHeader)
	}
	success := responses[strconv.Itoa(status)]
	success.Headers = map[string]*huma.Param{}
	for _, name := range names {
		success.Headers[name] = &huma.Param{Schema: &huma.Schema{Type: "string"}}
	}
}
