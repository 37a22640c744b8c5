package gateway

import (
	"cmp"
	"net/http"
	"reflect"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/knack/knack/internal/api"
)

// newDocument returns an OpenAPI document that has no routes yet.
func newDocument(version string) *huma.OpenAPI {
	return &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "knack", Version: version},
		Components: &huma.Components{
			Schemas:         huma.NewMapRegistry("#/components/schemas/", schemaName),
			SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
		},
	}
}

// newOperation describes a route's address, and who may call it.
func newOperation(spec api.Spec) huma.Operation {
	op := huma.Operation{
		OperationID: spec.ID,
		Method:      spec.Method,
		Path:        spec.Path,
		Summary:     spec.Summary,
		Tags:        []string{spec.Role.String()},
	}
	if spec.Path != healthPath {
		op.Security = []map[string][]string{{"token": {}}}
		op.Extensions = map[string]any{"x-role": spec.Role.String()}
	}
	return op
}

func successStatus(spec api.Spec) int { return cmp.Or(spec.Status, http.StatusOK) }

// describeResponses returns a route's responses by status, and adds their schemas to the document.
func describeResponses(document *huma.OpenAPI, spec api.Spec) map[string]*huma.Response {
	content := func(t reflect.Type, hint string) map[string]*huma.MediaType {
		if t == reflect.TypeFor[api.Bytes]() {
			return map[string]*huma.MediaType{bytesType: {Schema: &huma.Schema{Type: "string", Format: "binary"}}}
		}
		schema := document.Components.Schemas.Schema(t, true, hint)
		return map[string]*huma.MediaType{"application/json": {Schema: schema}}
	}

	status := successStatus(spec)
	responses := map[string]*huma.Response{
		strconv.Itoa(status): {
			Description: http.StatusText(status),
			Content:     content(spec.Out, spec.ID),
			Headers:     describeHeaders(spec),
		},
		"default": {
			Description: "An error",
			Content:     content(reflect.TypeFor[api.Error](), ""),
		},
	}
	if spec.Method == http.MethodGet {
		responses["304"] = &huma.Response{Description: "It still has the ETag in If-None-Match"}
	}
	return responses
}

// describeHeaders returns the headers that a route's success may have.
func describeHeaders(spec api.Spec) map[string]*huma.Param {
	names := []string{api.ChangedHeader, api.WarningHeader}
	if spec.Method == http.MethodGet {
		names = []string{"ETag"}
	}
	if _, paged := spec.In.FieldByName("Cursor"); paged {
		names = append(names, api.NextHeader, api.TotalHeader)
	}

	headers := map[string]*huma.Param{}
	for _, name := range names {
		headers[name] = &huma.Param{Schema: &huma.Schema{Type: "string"}}
	}
	return headers
}

// describeUncheckedBody corrects huma, which documents a raw body as required bytes. Such a body
// is an optional JSON object.
func describeUncheckedBody(document *huma.OpenAPI, spec api.Spec) {
	body := document.Paths[spec.Path].Post.RequestBody
	body.Required = false
	body.Content["application/json"].Schema = &huma.Schema{Type: "object"}
}

// schemaNames renames the types whose own names are taken or say too little. Generated clients use
// these names, so they must not change when a type moves to another package.
var schemaNames = map[string]string{
	"api.Row":             "LibrarySkill",
	"author.Destination":  "SaveTarget",
	"author.Save":         "SaveRequest",
	"catalog.Problem":     "SkippedSkill",
	"config.Curator":      "CuratorSettings",
	"curator.Action":      "CuratorAction",
	"curator.Change":      "Moved",
	"curator.Report":      "CuratorReport",
	"curator.Skill":       "CuratedSkill",
	"delivery.Order":      "PullOrder",
	"delivery.Report":     "PullReport",
	"delivery.Status":     "SandboxStatus",
	"fleet.Entry":         "ScannedSkill",
	"fleet.Skill":         "RegisteredSkill",
	"install.Link":        "ClientLink",
	"origin.Patch":        "TeamPatch",
	"origin.Record":       "Receipt",
	"origin.Registration": "RegistryOrigin",
	"sandbox.Plan":        "SandboxPlan",
	"scan.Finding":        "ScanFinding",
	"scan.Report":         "ScanReport",
	"signature.Check":     "SignatureCheck",
	"skill.File":          "SkillFile",
	"skill.Finding":       "ValidationFinding",
	"skill.Report":        "ValidationReport",
	"store.Event":         "AuditEvent",

	"runner.Step":   "TranscriptStep",
	"trial.Attempt": "TestAttempt",
	"trial.Result":  "TestResult",
}

func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if name, ok := schemaNames[t.String()]; ok {
		return name
	}
	return huma.DefaultSchemaNamer(t, hint)
}
