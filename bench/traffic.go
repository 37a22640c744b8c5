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

// A connection asks one request at a time.
type connection struct {
	net.Conn
	in   *bufio.Reader
	body []byte
}

func dial(d *daemon) (*connection, error) {
	conn, err := net.Dial("tcp", d.address)
	return &connection{Conn: conn, in: bufio.NewReaderSize(conn, 64<<10)}, err
}

// ask returns a body that holds until the next call.
func (c *connection) ask(r request) ([]byte, error) {
	if _, err := c.Write(r.wire); err != nil {
		return nil, err
	}
	ok, size := false, 0
	for {
		header, err := c.in.ReadSlice('\n')
		if err != nil {
			return nil, err
		}
		if string(header) == "\r\n" {
			break
		}
		if n, found := bytes.CutPrefix(header, []byte("Content-Length: ")); found {
			size, _ = strconv.Atoi(string(n[:len(n)-2])) // 0 is no answer's size
		}
		ok = ok || bytes.HasPrefix(header, []byte("HTTP/1.1 200"))
	}
	c.body = slices.Grow(c.body[:0], size)[:size]
	if _, err := io.ReadFull(c.in, c.body); err != nil {
		return nil, err
	}
	if !ok {
		return nil, fmt.Errorf("%s: %s", r.key, c.body)
	}
	return c.body, nil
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
			conn, err := dial(d)
			if err != nil {
				return err
			}
			defer conn.Close()
			for time.Since(began) < length {
				r := requests[rand.N(len(requests))]
				body, err := conn.ask(r)
				if err != nil {
					return err
				}
				if r.size != 0 && len(body) != r.size {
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
