package remote

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"

	"connectrpc.com/connect"

	"github.com/knack/knack/internal/fleet/sandbox"
)

// e2b is the client of E2B. It follows spec/openapi.yml and packages/envd/spec of e2b-dev/infra. It never calls
// the route "connect", which would wake a sandbox: a sandbox's description has the access token too.
type e2b struct {
	service
	domain     string
	sandboxURL string // replaces the address of every sandbox's daemon, if it is set
}

func newE2B(env environment) e2b {
	domain := cmp.Or(env.get("E2B_DOMAIN"), "e2b.app")
	return e2b{
		service: service{
			name:        "E2B",
			keyVariable: "E2B_API_KEY",
			key:         env.get("E2B_API_KEY"),
			url:         cmp.Or(env.get("E2B_API_URL"), "https://api."+domain),
		},
		domain:     domain,
		sandboxURL: env.get("E2B_SANDBOX_URL"),
	}
}

// e2bSandbox is what the control plane says of one sandbox.
type e2bSandbox struct {
	State           string
	Domain          string
	EnvdAccessToken string
}

// envd is the [sandbox.Machine] of E2B: the daemon in one sandbox.
type envd struct {
	service
	base  string
	id    string
	token string
	user  string
}

const envdPort = "49983"

func (p e2b) open(ctx context.Context, at sandbox.Address) (sandbox.Sandbox, error) {
	header := http.Header{"X-Api-Key": {p.key}}
	details, err := describe[e2bSandbox](ctx, p.service, "/sandboxes/"+url.PathEscape(at.ID), header)
	if err != nil {
		return nil, err
	}
	if details.State != "running" {
		return nil, sandbox.Paused
	}

	host := envdPort + "-" + at.ID + "." + cmp.Or(details.Domain, p.domain)
	daemon := envd{
		service: p.service,
		base:    cmp.Or(p.sandboxURL, "https://"+host),
		id:      at.ID,
		token:   details.EnvdAccessToken,
		user:    cmp.Or(at.User, "user"),
	}
	return sandbox.Shell{Machine: daemon, Address: at}, nil
}

func (d envd) header() http.Header {
	h := http.Header{
		"E2b-Sandbox-Id":   {d.id},
		"E2b-Sandbox-Port": {envdPort},
		"Authorization":    {"Basic " + base64.StdEncoding.EncodeToString([]byte(d.user+":"))},
	}
	if d.token != "" {
		h.Set("X-Access-Token", d.token)
	}
	return h
}

func (d envd) Upload(ctx context.Context, path string, content []byte) error {
	query := url.Values{"path": {path}, "username": {d.user}}
	req := newUpload(d.base+"/files?"+query.Encode(), d.header(), path, content)
	req.secret = d.token
	_, _, err := d.do(ctx, req)
	return err
}

type startRequest struct {
	Process struct {
		Cmd  string   `json:"cmd"`
		Args []string `json:"args"`
	} `json:"process"`
	Stdin bool `json:"stdin"`
}

type startResponse struct {
	Event struct {
		Data struct{ Stdout, Stderr []byte }
		End  *struct {
			ExitCode int // left out when it is 0
			Exited   bool
			Status   string
		}
	}
}

func (d envd) Run(ctx context.Context, argv ...string) ([]byte, int, error) {
	req := connect.NewRequest(&startRequest{})
	req.Msg.Process.Cmd = argv[0]
	req.Msg.Process.Args = argv[1:]
	maps.Copy(req.Header(), d.header())

	client := connect.NewClient[startRequest, startResponse](httpClient, d.base+"/process.Process/Start",
		connect.WithCodec(jsonCodec{}), connect.WithReadMaxBytes(sandbox.MaxOutput))
	stream, err := client.CallServerStream(ctx, req)
	if err != nil {
		return nil, 0, d.failure(err, d.token)
	}
	defer stream.Close()

	out, code, err := receiveEvents(stream)
	return out, code, d.failure(err, d.token)
}

// receiveEvents collects a process's output until it exits, and returns its exit code too.
func receiveEvents(stream *connect.ServerStreamForClient[startResponse]) ([]byte, int, error) {
	var out output
	for stream.Receive() {
		event := stream.Msg().Event
		err := out.add(event.Data.Stdout, event.Data.Stderr)
		if err != nil {
			return nil, 0, err
		}
		if event.End == nil {
			continue
		}

		if !event.End.Exited {
			return nil, 0, errors.New("a command was ended: " + event.End.Status)
		}
		return out, event.End.ExitCode, nil
	}

	if err := stream.Err(); err != nil {
		return nil, 0, err
	}
	return nil, 0, errCutOff
}

// jsonCodec lets connect carry plain structs.
type jsonCodec struct{}

func (jsonCodec) Name() string                          { return "json" }
func (jsonCodec) Marshal(v any) ([]byte, error)         { return json.Marshal(v) }
func (jsonCodec) Unmarshal(data []byte, into any) error { return json.Unmarshal(data, into) }
