package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"connectrpc.com/connect"

	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/fleet/sandbox/wire"
)

// tenki speaks gRPC. Tenki publishes no .proto, so the numbers of the fields are those in the
// generated code of LuxorLabs/tenki-sdk-go.
type tenki struct{ service }

// A dataPlane is the way into one session.
type dataPlane struct {
	service
	endpoint, id, credential string
}

const (
	tenkiControl = "/tenki.sandbox.v1.SandboxService/"
	tenkiData    = "/tenki.sandbox.v1.SandboxSessionDataPlaneService/"
)

// The states of a session that matter here.
const (
	sessionCreating = 1
	sessionRunning  = 3
	sessionPaused   = 4
	sessionPausing  = 7
	sessionResuming = 8
)

// http2 also speaks it without TLS, as Tenki's SDK does to an http: address.
var http2 = newClient(func(t *http.Transport) {
	t.Protocols = new(http.Protocols)
	t.Protocols.SetHTTP2(true)
	t.Protocols.SetUnencryptedHTTP2(true)
})

func method(url string) *connect.Client[wire.Message, wire.Message] {
	return connect.NewClient[wire.Message, wire.Message](http2, url, connect.WithGRPC(), connect.WithCodec(wire.Codec{}), connect.WithReadMaxBytes(sandbox.MaxOutput))
}

func unary(ctx context.Context, url string, header http.Header, m wire.Message) (wire.Message, error) {
	req := connect.NewRequest(&m)
	maps.Copy(req.Header(), header)
	resp, err := method(url).CallUnary(ctx, req)
	if err != nil {
		return nil, err
	}
	return *resp.Msg, nil
}

func (p tenki) open(ctx context.Context, at sandbox.Address) (sandbox.Sandbox, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	header, session := http.Header{"Authorization": {"Bearer " + p.key}, "X-Tenki-Client-Generation": {"workspace_v1"}}, wire.Bytes(1, at.ID)
	found, err := unary(ctx, p.url+tenkiControl+"GetSession", header, session)
	switch state := found.Get(1).Number(2); {
	case err != nil && connect.CodeOf(err) != connect.CodeNotFound:
		return nil, p.failure(err, "")
	case state == sessionPaused || state == sessionPausing:
		return nil, sandbox.Paused
	case state == sessionCreating || state == sessionResuming:
		return nil, sandbox.Starting
	case state != sessionRunning:
		return nil, sandbox.Cold
	}
	issued, err := unary(ctx, p.url+tenkiControl+"CreateSessionCredential", header, session)
	plane := dataPlane{p.service, strings.TrimRight(string(issued.Get(2)), "/"), at.ID, string(issued.Get(1).Get(1))}
	if err == nil && plane.endpoint == "" {
		err = errors.New("the session has no route yet")
	}
	return sandbox.Shell{Machine: plane, Address: at}, p.failure(err, "")
}

func (d dataPlane) header() http.Header { return http.Header{"X-Tenki-Session-Cert": {d.credential}} }

// Upload streams what may be too much for one message of gRPC.
func (d dataPlane) Upload(ctx context.Context, path string, content []byte) error {
	if len(content) <= 3<<20 {
		_, err := unary(ctx, d.endpoint+tenkiData+"WriteFile", d.header(), wire.Nested(1, wire.Bytes(1, d.id), wire.Bytes(2, path), wire.Bytes(3, content)))
		return d.failure(err, d.credential)
	}
	out, code, err := d.run(ctx, content, "/bin/sh", "-c", `cat >"$1"`, "knack", path)
	if err == nil && code != 0 {
		err = fmt.Errorf("the upload ended with %d: %s", code, out)
	}
	return d.failure(err, d.credential)
}

func (d dataPlane) Run(ctx context.Context, argv ...string) ([]byte, int, error) {
	out, code, err := d.run(ctx, nil, argv...)
	return out, code, d.failure(err, d.credential)
}

func (d dataPlane) run(ctx context.Context, input []byte, argv ...string) ([]byte, int, error) {
	ctx, cancel := context.WithCancel(ctx)
	stream := method(d.endpoint + tenkiData + "Run").CallBidiStream(ctx)
	maps.Copy(stream.RequestHeader(), d.header())
	start := []wire.Message{wire.Bytes(1, d.id), wire.Number(6, 1), wire.Number(7, uint64(sandbox.SyncTimeout.Milliseconds()))}
	for _, arg := range argv {
		start = append(start, wire.Bytes(2, arg))
	}
	send := func(frame wire.Message) { _ = stream.Send(new(wire.Nested(1, frame))) } // Receive tells why one failed
	send(wire.Nested(1, start...))
	var sending sync.WaitGroup
	sending.Go(func() {
		for chunk := range slices.Chunk(input, 32<<10) {
			send(wire.Bytes(2, chunk))
		}
		send(wire.Number(4, 1))
	})
	defer func() {
		cancel()
		sending.Wait()
		_, _ = stream.CloseRequest(), stream.CloseResponse() // it is over
	}()
	for out := output(nil); ; {
		m, err := stream.Receive()
		if errors.Is(err, io.EOF) {
			return nil, 0, errCutOff
		} else if err != nil {
			return nil, 0, err
		}
		frame := m.Get(1)
		err = out.add(frame.Get(2), frame.Get(3))
		exit := frame.Get(4)
		if why := slices.Concat(exit.Get(2), exit.Get(5)); len(exit.Get(2)) > 0 || exit.Number(3) != 0 {
			err = fmt.Errorf("a command was ended or timed out: %s", string(why))
		}
		if err != nil || exit != nil {
			return out, int(int32(exit.Number(1))), err
		}
	}
}
