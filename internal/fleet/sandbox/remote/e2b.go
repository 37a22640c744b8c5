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

// e2b follows spec/openapi.yml and packages/envd/spec of e2b-dev/infra. It never calls
// connect, which would wake a sandbox: the description has the access token too.
type e2b struct {
	service
	domain, sandboxURL string
}

// envd is the daemon in one sandbox.
type envd struct {
	service
	url, id, token, user string
}

const envdPort = "49983"

func (p e2b) open(ctx context.Context, at sandbox.Address) (sandbox.Sandbox, error) {
	details, err := describe[struct{ State, Domain, EnvdAccessToken string }](ctx, p.service, "/sandboxes/"+url.PathEscape(at.ID), http.Header{"X-Api-Key": {p.key}})
	if err != nil {
		return nil, err
	} else if details.State != "running" {
		return nil, sandbox.Paused
	}
	daemon := envd{p.service, cmp.Or(p.sandboxURL, "https://"+envdPort+"-"+at.ID+"."+cmp.Or(details.Domain, p.domain)), at.ID, details.EnvdAccessToken, cmp.Or(at.User, "user")}
	return sandbox.Shell{Machine: daemon, Address: at}, nil
}

func (d envd) header() http.Header {
	h := http.Header{"E2b-Sandbox-Id": {d.id}, "E2b-Sandbox-Port": {envdPort}, "Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(d.user+":"))}}
	if d.token != "" {
		h.Set("X-Access-Token", d.token)
	}
	return h
}

func (d envd) Upload(ctx context.Context, path string, content []byte) error {
	x := uploading(d.url+"/files?"+url.Values{"path": {path}, "username": {d.user}}.Encode(), d.header(), path, content)
	x.secret = d.token
	_, _, err := d.do(ctx, x)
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
	req.Msg.Process.Cmd, req.Msg.Process.Args = argv[0], argv[1:]
	maps.Copy(req.Header(), d.header())
	client := connect.NewClient[startRequest, startResponse](web, d.url+"/process.Process/Start", connect.WithCodec(jsonCodec{}), connect.WithReadMaxBytes(sandbox.MaxOutput))
	stream, err := client.CallServerStream(ctx, req)
	if err != nil {
		return nil, 0, d.failure(err, d.token)
	}
	defer stream.Close()
	var out output
	for err == nil && stream.Receive() {
		event := stream.Msg().Event
		if err = out.add(event.Data.Stdout, event.Data.Stderr); event.End != nil && event.End.Exited {
			return out, event.End.ExitCode, err
		} else if event.End != nil {
			err = errors.New("a command was ended: " + event.End.Status)
		}
	}
	return nil, 0, d.failure(cmp.Or(err, stream.Err(), errCutOff), d.token)
}

// jsonCodec lets connect carry plain structs.
type jsonCodec struct{}

func (jsonCodec) Name() string                          { return "json" }
func (jsonCodec) Marshal(v any) ([]byte, error)         { return json.Marshal(v) }
func (jsonCodec) Unmarshal(data []byte, into any) error { return json.Unmarshal(data, into) }
