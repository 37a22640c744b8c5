package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/text"
)

// daytona is the client of Daytona, a hosted sandbox service.
// It follows the OpenAPI documents of daytonaio/daytona at v0.190.0.
type daytona struct {
	service
	organization string
}

func newDaytona(env environment) daytona {
	return daytona{
		service: service{
			name:        "Daytona",
			keyVariable: "DAYTONA_API_KEY",
			key:         env.get("DAYTONA_API_KEY"),
			url:         cmp.Or(env.get("DAYTONA_API_URL"), "https://app.daytona.io/api"),
		},
		organization: env.get("DAYTONA_ORGANIZATION_ID"),
	}
}

// daytonaSandbox is what the control plane says of one sandbox.
type daytonaSandbox struct {
	ID              string
	State           string
	ToolboxProxyURL string
}

type executeRequest struct {
	Command string `json:"command"`
	Timeout int    `json:"timeout"` // in seconds
}

type executeResponse struct {
	ExitCode int
	Result   string
}

// A toolbox is the [sandbox.Machine] of Daytona: the daemon in one sandbox.
type toolbox struct {
	daytona
	base string // the daemon's URL
}

func (p daytona) header() http.Header {
	h := http.Header{"Authorization": {"Bearer " + p.key}}
	if p.organization != "" {
		h.Set("X-Daytona-Organization-ID", p.organization)
	}
	return h
}

// open returns a sandbox that is running. It never wakes one: for any other, the error is the
// [sandbox.Dormant] state that it is in.
func (p daytona) open(ctx context.Context, at sandbox.Address) (sandbox.Sandbox, error) {
	details, err := describe[daytonaSandbox](ctx, p.service, "/sandbox/"+url.PathEscape(at.ID), p.header())
	if err != nil {
		return nil, err
	}

	switch details.State {
	case "started":
		// The address may give a sandbox's name, and the proxy knows only its ID.
		id := cmp.Or(details.ID, at.ID)
		base := strings.TrimRight(details.ToolboxProxyURL, "/") + "/" + url.PathEscape(id)
		return sandbox.Shell{Machine: toolbox{daytona: p, base: base}, Address: at}, nil
	case "stopped", "stopping", "paused", "pausing", "archived", "archiving":
		return nil, sandbox.Paused
	case "creating", "starting", "resuming", "restoring", "resizing", "snapshotting", "forking", "pulling_snapshot":
		return nil, sandbox.Starting
	}
	return nil, sandbox.Cold
}

func (t toolbox) Upload(ctx context.Context, path string, content []byte) error {
	query := url.Values{"path": {path}}
	_, _, err := t.do(ctx, newUpload(t.base+"/files/upload?"+query.Encode(), t.header(), path, content))
	return err
}

// Run quotes every word, since the daemon hands one line to bash or zsh.
func (t toolbox) Run(ctx context.Context, argv ...string) ([]byte, int, error) {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = text.ShellWord(arg)
	}
	command := executeRequest{Command: strings.Join(words, " "), Timeout: int(sandbox.SyncTimeout.Seconds())}
	encoded, _ := json.Marshal(command) // a string and a number always encode

	header := t.header()
	header.Set("Content-Type", "application/json")
	req := request{method: http.MethodPost, url: t.base + "/process/execute", header: header, body: encoded}
	_, body, err := t.do(ctx, req)
	if err != nil {
		return nil, 0, err
	}

	var answer executeResponse
	err = json.Unmarshal(body, &answer)
	if err != nil {
		return nil, 0, t.failure(err, "")
	}
	return []byte(answer.Result), answer.ExitCode, nil
}
