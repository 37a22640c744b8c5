//go:build linux

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// A request is ready for the wire. Client and server share the cores, so net/http's
// client would hide the difference between two servers behind its own cost.
type request struct {
	key  string // the body, or else the path
	wire []byte
	size int // of the answer
}

func newRequest(path, token, body string) request {
	method := "GET"
	if body != "" {
		method = "POST"
	}
	const form = "%s %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s"
	return request{key: cmp.Or(body, path), wire: fmt.Appendf(nil, form, method, path, token, len(body), body)}
}

// A line is one connection.
type line struct {
	net.Conn
	in   *bufio.Reader
	body []byte
}

func dial(d *daemon) (*line, error) {
	conn, err := net.Dial("tcp", d.address)
	return &line{Conn: conn, in: bufio.NewReaderSize(conn, 64<<10)}, err
}

// ask returns a body that holds until the next call.
func (l *line) ask(r request) ([]byte, error) {
	if _, err := l.Write(r.wire); err != nil {
		return nil, err
	}
	ok, size := false, 0
	for {
		header, err := l.in.ReadSlice('\n')
		if err != nil {
			return nil, err
		} else if len(header) == 2 {
			break
		}
		if n, found := bytes.CutPrefix(header, []byte("Content-Length: ")); found {
			size, _ = strconv.Atoi(string(n[:len(n)-2])) // 0 is no answer's size
		}
		ok = ok || bytes.HasPrefix(header, []byte("HTTP/1.1 200"))
	}
	l.body = slices.Grow(l.body[:0], size)[:size]
	if _, err := io.ReadFull(l.in, l.body); err != nil {
		return nil, err
	} else if !ok {
		return nil, fmt.Errorf("%s: %s", r.key, l.body)
	}
	return l.body, nil
}

const connections = 32

// drive sends requests at random for a while, and returns how many were answered each second.
// One failure, or one answer of another size than the request gives, ends it.
func drive(d *daemon, requests []request, length time.Duration) (float64, error) {
	var (
		group    errgroup.Group
		answered atomic.Int64
	)
	began := time.Now()
	for range connections {
		group.Go(func() error {
			l, err := dial(d)
			if err != nil {
				return err
			}
			defer l.Close()
			for time.Since(began) < length {
				r := requests[rand.N(len(requests))]
				if body, err := l.ask(r); err != nil {
					return err
				} else if r.size != 0 && len(body) != r.size {
					return fmt.Errorf("%s: %d bytes, and not %d", r.key, len(body), r.size)
				}
				answered.Add(1)
			}
			return nil
		})
	}
	err := group.Wait()
	return float64(answered.Load()) / time.Since(began).Seconds(), err
}
