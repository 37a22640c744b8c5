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

// drainTimeout is how long the transport waits, at the end of its input, for calls that are still running.
const drainTimeout = 10 * time.Second

// The answers to a line that is not a message. Such a line has no ID to answer to.
const (
	notJSONAnswer = `{"jsonrpc":"2.0","id":null,"error":` +
		`{"code":-32700,"message":"the line is not JSON; send one message on each line"}}`
	notMessageAnswer = `{"jsonrpc":"2.0","id":null,"error":` +
		`{"code":-32600,"message":"the line is not one JSON-RPC 2.0 message"}}`
)

var errMessageTooLong = errors.New("a message is over the limit of 16 MiB")

// Stdio returns a transport with one JSON message on each line. Unlike the SDK's, it answers a
// malformed line instead of ending. It also answers the calls that it has read before it stops at
// the end of input, so that a pipe works.
func Stdio(in io.Reader, out io.Writer) mcp.Transport {
	return &stdio{
		in:       in,
		out:      out,
		messages: make(chan jsonrpc.Message),
		closed:   make(chan struct{}),
		pending:  map[jsonrpc.ID]bool{},
		answered: make(chan struct{}, 1),
	}
}

// stdio is both the transport and its one connection.
type stdio struct {
	in  io.Reader
	out io.Writer

	messages  chan jsonrpc.Message
	readErr   error // set before messages closes
	closed    chan struct{}
	closeOnce sync.Once

	mu       sync.Mutex          // guards out and pending
	pending  map[jsonrpc.ID]bool // the calls that have been read and not answered
	answered chan struct{}       // signals that pending has shrunk
}

func (s *stdio) Connect(context.Context) (mcp.Connection, error) {
	go s.readLines()
	return s, nil
}

func (s *stdio) readLines() {
	defer close(s.messages)

	lines := bufio.NewScanner(s.in)
	lines.Buffer(nil, maxMessageBytes)
	for lines.Scan() {
		line := bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF"))
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
			continue
		}

		message, err := jsonrpc.DecodeMessage(bytes.Clone(line))
		if err != nil {
			s.refuse(line)
			continue
		}

		s.expectAnswer(message)
		select {
		case s.messages <- message:
		case <-s.closed:
			return
		}
	}

	s.readErr = lines.Err()
	if errors.Is(s.readErr, bufio.ErrTooLong) {
		s.readErr = errMessageTooLong
	}
	s.awaitAnswers()
}

// expectAnswer records a call as pending. A subscription is left out, since it lasts as long as the connection.
func (s *stdio) expectAnswer(message jsonrpc.Message) {
	call, ok := message.(*jsonrpc.Request)
	if !ok || !call.IsCall() || call.Method == "subscriptions/listen" {
		return
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending[call.ID] = true
}

// refuse answers a line that is not a message.
func (s *stdio) refuse(line []byte) {
	answer := notJSONAnswer
	if json.Valid(line) {
		answer = notMessageAnswer
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = io.WriteString(s.out, answer+"\n") // the next answer will report a broken pipe
}

func (s *stdio) awaitAnswers() {
	deadline := time.After(drainTimeout)
	for s.hasPending() {
		select {
		case <-s.answered:
		case <-s.closed:
			return
		case <-deadline:
			return
		}
	}
}

func (s *stdio) hasPending() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.pending) > 0
}

func (s *stdio) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, ok := <-s.messages:
		if ok {
			return message, nil
		}
		if s.readErr != nil {
			return nil, s.readErr
		}
		return nil, io.EOF
	case <-s.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *stdio) Write(_ context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	_, err = s.out.Write(append(data, '\n'))

	if answer, ok := message.(*jsonrpc.Response); ok {
		delete(s.pending, answer.ID)
		select {
		case s.answered <- struct{}{}:
		default: // a signal is waiting already
		}
	}
	return err
}

func (s *stdio) Close() error {
	s.closeOnce.Do(func() { close(s.closed) })
	return nil
}

func (*stdio) SessionID() string { return "" }
