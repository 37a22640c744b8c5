package testkit

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/knack/knack/internal/fleet/sandbox/wire"
)

// Connect and gRPC frame a message alike: a flag, a length, and its bytes.
func writeFrame(w io.Writer, flag byte, message []byte) {
	head := binary.BigEndian.AppendUint32([]byte{flag}, uint32(len(message)))
	_, _ = w.Write(append(head, message...)) // it fails only if the client has gone
}

func readFrame(r io.Reader) []byte {
	var head [5]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return nil
	}
	message, _ := io.ReadAll(io.LimitReader(r, int64(binary.BigEndian.Uint32(head[1:]))))
	return message
}

func (c *Cloud) e2b(mux *http.ServeMux) {
	mux.HandleFunc("GET /sandboxes/{id}", func(w http.ResponseWriter, r *http.Request) {
		if m := c.admitHTTP(w, r.PathValue("id"), r.Header.Get("X-API-Key") == CloudKey, false); m != nil {
			const answer = `{"sandboxID":%q,"state":%q,"domain":null,"envdAccessToken":"for-%[1]s"}`
			fmt.Fprintf(w, answer, m.ID, state(m, "running", "paused", "running"))
		}
	})
	inside := func(pattern string, handle func(*Machine, http.ResponseWriter, *http.Request)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			id := r.Header.Get("E2b-Sandbox-Id")
			user, _, _ := r.BasicAuth()
			hasToken := r.Header.Get("X-Access-Token") == "for-"+id
			authorized := hasToken && user == "user" && r.Header.Get("E2b-Sandbox-Port") == "49983"
			if m := c.admitHTTP(w, id, authorized, true); m != nil {
				handle(m, w, r)
			}
		})
	}
	inside("POST /envd/files", (*Machine).upload)
	inside("POST /envd/process.Process/Start", func(m *Machine, w http.ResponseWriter, r *http.Request) {
		var start struct {
			Process struct {
				Cmd  string
				Args []string
			}
		}
		err := json.Unmarshal(readFrame(r.Body), &start)
		if err != nil || r.Header.Get("Content-Type") != "application/connect+json" {
			w.WriteHeader(http.StatusUnsupportedMediaType)
			return
		}
		w.Header().Set("Content-Type", "application/connect+json")
		writeFrame(w, 0, []byte(`{"event":{"start":{"pid":1}}}`))
		_ = http.NewResponseController(w).Flush()
		stdout, stderr, code := m.run(append([]string{start.Process.Cmd}, start.Process.Args...), nil)
		for stream, printed := range map[string][]byte{"stdout": stdout, "stderr": stderr} {
			for chunk := range slices.Chunk(printed, 1000) {
				encoded := base64.StdEncoding.EncodeToString(chunk)
				writeFrame(w, 0, fmt.Appendf(nil, `{"event":{"data":{%q:%q}}}`, stream, encoded))
			}
		}

		// Protobuf's JSON leaves out an exit code of 0.
		end := `{"event":{"end":{"exited":true}}}`
		if code != 0 {
			end = fmt.Sprintf(`{"event":{"end":{"exitCode":%d,"exited":true}}}`, code)
		}
		writeFrame(w, 0, []byte(end))
		writeFrame(w, 2, []byte("{}"))
	})
}

func (c *Cloud) daytona(mux *http.ServeMux) {
	route := func(pattern string, inside bool, handle func(*Machine, http.ResponseWriter, *http.Request)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			authorized := r.Header.Get("Authorization") == "Bearer "+CloudKey
			if m := c.admitHTTP(w, r.PathValue("id"), authorized, inside); m != nil {
				handle(m, w, r)
			}
		})
	}
	route("GET /api/sandbox/{id}", false, func(m *Machine, w http.ResponseWriter, _ *http.Request) {
		const answer = `{"id":%q,"state":%q,"toolboxProxyUrl":"%s/toolbox"}`
		fmt.Fprintf(w, answer, m.ID, state(m, "started", "stopped", "starting"), c.url)
	})
	route("POST /toolbox/{id}/files/upload", true, (*Machine).upload)
	route("POST /toolbox/{id}/process/execute", true, func(m *Machine, w http.ResponseWriter, r *http.Request) {
		var execute struct{ Command string }
		_ = json.NewDecoder(r.Body).Decode(&execute) // or nothing runs
		stdout, stderr, code := m.run([]string{"bash"}, strings.NewReader(execute.Command))
		result, _ := json.Marshal(string(stdout) + string(stderr))
		fmt.Fprintf(w, `{"exitCode":%d,"result":%s}`, code, result)
	})
}

var grpcCodes = map[int]string{
	http.StatusOK:                  "0",
	http.StatusNotFound:            "5",
	http.StatusTooManyRequests:     "8",
	http.StatusInternalServerError: "13",
	http.StatusBadGateway:          "14",
	http.StatusUnauthorized:        "16",
}

// tenki's messages name their session in field 1, at some depth.
func (c *Cloud) tenki(mux *http.ServeMux) {
	method := func(name string, depth int, handle func(m *Machine, first wire.Message, rest io.Reader) []wire.Message) {
		mux.HandleFunc("POST /tenki.sandbox.v1."+name, func(w http.ResponseWriter, r *http.Request) {
			first := wire.Message(readFrame(r.Body))
			for range depth {
				first = first.Get(1)
			}
			id := string(first.Get(1))
			authorized := r.Header.Get("Authorization") == "Bearer "+CloudKey
			if depth > 0 {
				authorized = r.Header.Get("x-tenki-session-cert") == "for-"+id && r.Header.Get("Authorization") == ""
			}
			w.Header().Set("Content-Type", "application/grpc")
			m, status := c.admit(id, authorized && r.ProtoMajor == 2, depth > 0)
			w.WriteHeader(http.StatusOK)
			if m == nil {
				w.Header().Set(http.TrailerPrefix+"Grpc-Message", "no, for "+CloudKey)
			} else {
				for _, answer := range handle(m, first, r.Body) {
					writeFrame(w, 0, answer)
				}
			}
			w.Header().Set(http.TrailerPrefix+"Grpc-Status", grpcCodes[status])
		})
	}
	method("SandboxService/GetSession", 0, func(m *Machine, _ wire.Message, _ io.Reader) []wire.Message {
		return []wire.Message{wire.Nested(1, wire.Bytes(1, m.ID), wire.Number(2, state[uint64](m, 3, 4, 8)))}
	})
	method("SandboxService/CreateSessionCredential", 0, func(m *Machine, _ wire.Message, _ io.Reader) []wire.Message {
		return []wire.Message{append(wire.Nested(1, wire.Bytes(1, "for-"+m.ID)), wire.Bytes(2, c.url)...)}
	})
	method("SandboxSessionDataPlaneService/WriteFile", 1,
		func(m *Machine, file wire.Message, _ io.Reader) []wire.Message {
			if len(file) > 4<<20 || m.write(string(file.Get(2)), bytes.NewReader(file.Get(3))) != nil {
				panic(http.ErrAbortHandler)
			}
			return []wire.Message{nil}
		})
	method("SandboxSessionDataPlaneService/Run", 2,
		func(m *Machine, start wire.Message, rest io.Reader) []wire.Message {
			var argv []string
			for _, arg := range start.All(2) {
				argv = append(argv, string(arg))
			}
			var input bytes.Buffer
			for {
				frame := wire.Message(readFrame(rest)).Get(1)
				if frame == nil || frame.Number(4) != 0 { // field 4 closes the input
					break
				}
				input.Write(frame.Get(2))
			}
			stdout, stderr, code := m.run(argv, &input)
			exit := wire.Nested(4)
			if code != 0 {
				exit = wire.Nested(4, wire.Number(1, uint64(code)))
			}
			return []wire.Message{
				wire.Nested(1, wire.Nested(1)), // it has started
				wire.Nested(1, wire.Bytes(2, stdout)),
				wire.Nested(1, wire.Bytes(3, stderr)),
				wire.Nested(1, exit),
			}
		})
}
