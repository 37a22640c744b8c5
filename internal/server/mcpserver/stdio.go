package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxMessage = 16 << 20
	// lastAnswers is how long a closed input waits for calls still running.
	lastAnswers = 10 * time.Second
)

// Stdio returns a transport of one JSON message a line. Unlike the SDK's, it
// answers a malformed line instead of ending, and answers the calls that it has
// read before it stops at the end of input, so that a pipe works.
func Stdio(in io.Reader, out io.Writer) mcp.Transport { return &stdio{in: in, out: out} }

type stdio struct {
	in  io.Reader
	out io.Writer

	messages chan jsonrpc.Message
	readErr  error // set before messages closes
	closed   chan struct{}
	closing  sync.Once

	mu       sync.Mutex // guards out and pending
	pending  map[jsonrpc.ID]bool
	answered chan struct{}
}

func (s *stdio) Connect(context.Context) (mcp.Connection, error) {
	s.messages, s.closed = make(chan jsonrpc.Message), make(chan struct{})
	s.pending, s.answered = map[jsonrpc.ID]bool{}, make(chan struct{}, 1)
	go s.readLines()
	return s, nil
}

func (s *stdio) readLines() {
	defer close(s.messages)
	lines := bufio.NewScanner(s.in)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
		if len(line) == 0 {
			continue
		}
		msg, err := jsonrpc.DecodeMessage(bytes.Clone(line))
		if err != nil {
			s.refuse(line)
			continue
		}
		if call, ok := msg.(*jsonrpc.Request); ok && call.IsCall() && call.Method != "subscriptions/listen" {
			s.mu.Lock()
			s.pending[call.ID] = true
			s.mu.Unlock()
		}
		select {
		case s.messages <- msg:
		case <-s.closed:
			return
		}
	}
	if s.readErr = lines.Err(); errors.Is(s.readErr, bufio.ErrTooLong) {
		s.readErr = errors.New("a message is over the limit of 16 MiB")
	}
	s.awaitAnswers()
}

func (s *stdio) refuse(line []byte) {
	answer := `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"the line is not JSON; send one message on each line"}}`
	if json.Valid(line) {
		answer = `{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"the line is not one JSON-RPC 2.0 message"}}`
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = io.WriteString(s.out, answer+"\n") // the next answer will report a broken pipe
}

func (s *stdio) awaitAnswers() {
	deadline := time.After(lastAnswers)
	for {
		s.mu.Lock()
		waiting := len(s.pending)
		s.mu.Unlock()
		if waiting == 0 {
			return
		}
		select {
		case <-s.answered:
		case <-s.closed:
			return
		case <-deadline:
			return
		}
	}
}

func (s *stdio) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case msg, ok := <-s.messages:
		if ok {
			return msg, nil
		}
		if s.readErr != nil {
			return nil, s.readErr
		}
	case <-s.closed:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return nil, io.EOF
}

func (s *stdio) Write(_ context.Context, msg jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err = s.out.Write(append(data, '\n'))
	if answer, ok := msg.(*jsonrpc.Response); ok {
		delete(s.pending, answer.ID)
		select {
		case s.answered <- struct{}{}:
		default:
		}
	}
	return err
}

func (s *stdio) Close() error {
	s.closing.Do(func() { close(s.closed) })
	return nil
}

func (*stdio) SessionID() string { return "" }
