package fleet

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/testkit"
)

func TestRegistrationCheck(t *testing.T) {
	absolute := t.TempDir()
	tests := []struct {
		name   string
		change func(*Registration)
		valid  bool
	}{
		{"complete", func(*Registration) {}, true},
		{"no id", func(r *Registration) { r.ID = "" }, false},
		{"blank name", func(r *Registration) { r.Name = " " }, false},
		{"no description", func(r *Registration) { r.Description = "" }, false},
		{"no content", func(r *Registration) { r.Path = "" }, false},
		{"path and archive", func(r *Registration) { r.Archive = []byte("x") }, false},
		{"link", func(r *Registration) { r.Link = true }, true},
		{"relative link", func(r *Registration) { r.Link, r.Path = true, "pdf" }, false},
		{"longest name", func(r *Registration) { r.Name = strings.Repeat("n", 256) }, true},
		{"name too long", func(r *Registration) { r.Name = strings.Repeat("n", 257) }, false},
		{"reviewed", func(r *Registration) { r.Trust = catalog.Reviewed }, true},
		{"trust that no upload has", func(r *Registration) { r.Trust = "official" }, false},
	}
	for _, test := range tests {
		r := Registration{ID: "pdf", Name: "PDF", Description: "Reads PDFs.", Path: absolute}
		test.change(&r)
		checkValidity(t, test.name, r.check(), test.valid)
	}
}

func TestMetadataStaysUnlessGiven(t *testing.T) {
	old := &origin.Registration{Metadata: json.RawMessage(`{"a":1}`)}
	tests := []struct {
		given json.RawMessage
		want  string
	}{
		{nil, `{"a":1}`},
		{json.RawMessage(`{ "b": 2 }`), `{"b":2}`},
	}
	for _, test := range tests {
		record, err := Registration{Metadata: test.given}.record(old)
		testkit.Must(t, err)
		if string(record.Metadata) != test.want {
			t.Errorf("%q is stored as %s, want %s", test.given, record.Metadata, test.want)
		}
	}
}
