package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/text"
)

// daytona follows the OpenAPI documents of daytonaio/daytona at v0.190.0.
type daytona struct {
	service
	organization string
}

// A toolbox is the daemon in one sandbox.
type toolbox struct {
	daytona
	base string
}

func (p daytona) header() http.Header {
	h := http.Header{"Authorization": {"Bearer " + p.key}}
	if p.organization != "" {
		h.Set("X-Daytona-Organization-ID", p.organization)
	}
	return h
}

func (p daytona) open(ctx context.Context, at sandbox.Address) (sandbox.Sandbox, error) {
	details, err := describe[struct{ ID, State, ToolboxProxyURL string }](ctx, p.service, "/sandbox/"+url.PathEscape(at.ID), p.header())
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(strings.Fields("stopped stopping paused pausing archived archiving"), details.State):
		return nil, sandbox.Paused
	case slices.Contains(strings.Fields("creating starting resuming restoring resizing snapshotting forking pulling_snapshot"), details.State):
		return nil, sandbox.Starting
	case details.State != "started":
		return nil, sandbox.Cold
	}
	// The address may give a sandbox's name, and the proxy knows only its ID.
	base := strings.TrimRight(details.ToolboxProxyURL, "/") + "/" + url.PathEscape(cmp.Or(details.ID, at.ID))
	return sandbox.Shell{Machine: toolbox{p, base}, Address: at}, nil
}

func (t toolbox) Upload(ctx context.Context, path string, content []byte) error {
	_, _, err := t.do(ctx, uploading(t.base+"/files/upload?"+url.Values{"path": {path}}.Encode(), t.header(), path, content))
	return err
}

// Run quotes every word, since the daemon hands one line to bash or zsh.
func (t toolbox) Run(ctx context.Context, argv ...string) ([]byte, int, error) {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = text.ShellWord(arg)
	}
	x := exchange{method: http.MethodPost, url: t.base + "/process/execute", header: t.header()}
	x.header.Set("Content-Type", "application/json")
	x.body, _ = json.Marshal(struct { // plain data
		Command string `json:"command"`
		Timeout int    `json:"timeout"`
	}{strings.Join(words, " "), int(sandbox.SyncTimeout.Seconds())})
	_, body, err := t.do(ctx, x)
	if err != nil {
		return nil, 0, err
	}
	var answer struct {
		ExitCode int
		Result   string
	}
	err = json.Unmarshal(body, &answer)
	return []byte(answer.Result), answer.ExitCode, t.failure(err, "")
}
