package remote

import (
	"cmp"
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

// The paths of Tenki's two gRPC services.
const (
	tenkiControl = "/tenki.sandbox.v1.SandboxService/"
	tenkiData    = "/tenki.sandbox.v1.SandboxSessionDataPlaneService/"
)

// The numbers of the fields that knack uses, by message. Tenki publishes no .proto,
// so they are those in the generated code of LuxorLabs/tenki-sdk-go.
const (
	fieldSessionID = 1 // in every request that names a session
	fieldPayload   = 1 // in a request or response that only wraps another message

	sessionState = 2

	issuedCredential = 1
	issuedEndpoint   = 2
	credentialText   = 1

	writePath    = 2
	writeContent = 3

	sendStart      = 1
	sendStdin      = 2
	sendCloseStdin = 4

	startArgument    = 2
	startStreamStdin = 6
	startTimeout     = 7 // in milliseconds

	receiveStdout = 2
	receiveStderr = 3
	receiveExit   = 4

	exitCode     = 1
	exitSignal   = 2
	exitTimedOut = 3
	exitReason   = 5
)

// The states of a session that matter here.
const (
	sessionCreating = 1
	sessionRunning  = 3
	sessionPaused   = 4
	sessionPausing  = 7
	sessionResuming = 8
)

const (
	// maxWrite is the largest file that is sent as one gRPC message.
	maxWrite   = 3 << 20
	stdinChunk = 32 << 10
)

// tenki is the client of Tenki, which speaks gRPC and calls a sandbox a session.
type tenki struct{ service }

func newTenki(env environment) tenki {
	return tenki{service: service{
		name:        "Tenki",
		keyVariable: "TENKI_API_KEY",
		key:         env.get("TENKI_AUTH_TOKEN", "TENKI_API_KEY"),
		url:         cmp.Or(env.get("TENKI_API_ENDPOINT", "TENKI_API_URL"), "https://api.tenki.cloud"),
	}}
}

// A dataPlane is the [sandbox.Machine] of Tenki: the route into one session.
type dataPlane struct {
	service
	endpoint   string
	id         string
	credential string
}

type runStream = connect.BidiStreamForClient[wire.Message, wire.Message]

var grpcClient = newClient(http2Only())

// http2Only includes HTTP/2 without TLS, which Tenki's SDK speaks to an http: address.
func http2Only() *http.Protocols {
	var protocols http.Protocols
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true)
	return &protocols
}

func grpcMethod(url string) *connect.Client[wire.Message, wire.Message] {
	return connect.NewClient[wire.Message, wire.Message](grpcClient, url,
		connect.WithGRPC(), connect.WithCodec(wire.Codec{}), connect.WithReadMaxBytes(sandbox.MaxOutput))
}

func callUnary(ctx context.Context, url string, header http.Header, m wire.Message) (wire.Message, error) {
	req := connect.NewRequest(&m)
	maps.Copy(req.Header(), header)
	resp, err := grpcMethod(url).CallUnary(ctx, req)
	if err != nil {
		return nil, err
	}
	return *resp.Msg, nil
}

// call calls a method of the control plane on one session.
func (p tenki) call(ctx context.Context, method, id string) (wire.Message, error) {
	header := http.Header{
		"Authorization":             {"Bearer " + p.key},
		"X-Tenki-Client-Generation": {"workspace_v1"},
	}
	return callUnary(ctx, p.url+tenkiControl+method, header, wire.Bytes(fieldSessionID, id))
}

func (p tenki) open(ctx context.Context, at sandbox.Address) (sandbox.Sandbox, error) {
	err := p.checkKey()
	if err != nil {
		return nil, err
	}
	err = p.checkRunning(ctx, at.ID)
	if err != nil {
		return nil, err
	}

	issued, err := p.call(ctx, "CreateSessionCredential", at.ID)
	if err != nil {
		return nil, p.failure(err, "")
	}
	plane := dataPlane{
		service:    p.service,
		endpoint:   strings.TrimRight(string(issued.Get(issuedEndpoint)), "/"),
		id:         at.ID,
		credential: string(issued.Get(issuedCredential).Get(credentialText)),
	}
	if plane.endpoint == "" {
		return nil, p.failure(errors.New("the session has no route yet"), "")
	}
	return sandbox.Shell{Machine: plane, Address: at}, nil
}

// checkRunning returns a [sandbox.Dormant] for a session that is not running.
func (p tenki) checkRunning(ctx context.Context, id string) error {
	found, err := p.call(ctx, "GetSession", id)
	if connect.CodeOf(err) == connect.CodeNotFound {
		return sandbox.Cold
	}
	if err != nil {
		return p.failure(err, "")
	}

	switch found.Get(fieldPayload).Number(sessionState) {
	case sessionRunning:
		return nil
	case sessionPaused, sessionPausing:
		return sandbox.Paused
	case sessionCreating, sessionResuming:
		return sandbox.Starting
	}
	return sandbox.Cold
}

func (d dataPlane) header() http.Header {
	return http.Header{"X-Tenki-Session-Cert": {d.credential}}
}

// Upload streams a file through cat if it may be too large for one gRPC message.
func (d dataPlane) Upload(ctx context.Context, path string, content []byte) error {
	if len(content) <= maxWrite {
		write := wire.Nested(fieldPayload,
			wire.Bytes(fieldSessionID, d.id), wire.Bytes(writePath, path), wire.Bytes(writeContent, content))
		_, err := callUnary(ctx, d.endpoint+tenkiData+"WriteFile", d.header(), write)
		return d.failure(err, d.credential)
	}

	out, code, err := d.run(ctx, content, "/bin/sh", "-c", `cat >"$1"`, "knack", path)
	if err != nil {
		return d.failure(err, d.credential)
	}
	if code != 0 {
		return d.failure(fmt.Errorf("the upload ended with %d: %s", code, out), d.credential)
	}
	return nil
}

func (d dataPlane) Run(ctx context.Context, argv ...string) ([]byte, int, error) {
	out, code, err := d.run(ctx, nil, argv...)
	return out, code, d.failure(err, d.credential)
}

// run runs a program with some input, which is sent while the output is received.
func (d dataPlane) run(ctx context.Context, input []byte, argv ...string) ([]byte, int, error) {
	ctx, cancel := context.WithCancel(ctx)
	stream := grpcMethod(d.endpoint + tenkiData + "Run").CallBidiStream(ctx)
	maps.Copy(stream.RequestHeader(), d.header())
	sendFrame(stream, d.startFrame(argv))

	var sending sync.WaitGroup
	sending.Go(func() {
		for chunk := range slices.Chunk(input, stdinChunk) {
			sendFrame(stream, wire.Bytes(sendStdin, chunk))
		}
		sendFrame(stream, wire.Number(sendCloseStdin, 1))
	})
	defer func() {
		cancel()
		sending.Wait()
		// The result is known by now, so a failure to close changes nothing.
		_ = stream.CloseRequest()
		_ = stream.CloseResponse()
	}()

	return receiveFrames(stream)
}

func (d dataPlane) startFrame(argv []string) wire.Message {
	fields := []wire.Message{
		wire.Bytes(fieldSessionID, d.id),
		wire.Number(startStreamStdin, 1),
		wire.Number(startTimeout, uint64(sandbox.SyncTimeout.Milliseconds())),
	}
	for _, arg := range argv {
		fields = append(fields, wire.Bytes(startArgument, arg))
	}
	return wire.Nested(sendStart, fields...)
}

// sendFrame drops any error, since connect gives the cause of a failed Send to the next Receive.
func sendFrame(stream *runStream, frame wire.Message) {
	message := wire.Nested(fieldPayload, frame)
	_ = stream.Send(&message)
}

// receiveFrames collects a program's output until it exits, and returns its exit code too.
func receiveFrames(stream *runStream) ([]byte, int, error) {
	var out output
	for {
		message, err := stream.Receive()
		if errors.Is(err, io.EOF) {
			return nil, 0, errCutOff
		}
		if err != nil {
			return nil, 0, err
		}

		frame := message.Get(fieldPayload)
		err = out.add(frame.Get(receiveStdout), frame.Get(receiveStderr))
		if err != nil {
			return nil, 0, err
		}
		exit := frame.Get(receiveExit)
		if exit == nil {
			continue
		}

		signal := exit.Get(exitSignal)
		if len(signal) > 0 || exit.Number(exitTimedOut) != 0 {
			return nil, 0, fmt.Errorf("a command was ended or timed out: %s%s", signal, exit.Get(exitReason))
		}
		return out, int(int32(exit.Number(exitCode))), nil
	}
}
