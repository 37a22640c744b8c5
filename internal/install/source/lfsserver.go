package source

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/text"
)

const lfsMediaType = "application/vnd.git-lfs+json"

// startLFS finds out how a remote's LFS content is to be had, as git-lfs would. Over HTTP it speaks the batch API
// itself, so that git-lfs need not be installed, and so that the guard sees every address.
func (r *repository) startLFS(ctx context.Context, files []lfsFile) (lfsDownload, error) {
	// The user's settings may send the repository's address elsewhere.
	out, err := r.runOffline(ctx, "ls-remote", "--get-url", "origin")
	if err != nil {
		return nil, err
	}
	remote := strings.TrimSpace(string(out))
	if dir, ok := localDir(remote); ok {
		return r.lfsFromFolder(ctx, dir)
	}

	endpoint, err := r.configuredLFSEndpoint(ctx)
	if err != nil {
		return nil, err
	}
	_, lookErr := exec.LookPath("git-lfs")
	if endpoint == "" && !strings.HasPrefix(remote, "http") && r.Guard == nil && lookErr == nil {
		return r.smudge, nil // it knows how to sign in over ssh
	}

	server, err := r.newLFSServer(ctx, remote, endpoint)
	if err != nil {
		return nil, err
	}
	const batchSize = 100 // the most that servers are sure to take
	for batch := range slices.Chunk(files, batchSize) {
		if err := server.ask(ctx, batch); err != nil {
			return nil, err
		}
	}
	return server.download, nil
}

// localDir returns the folder that a repository's address names, if it is on this machine.
func localDir(address string) (string, bool) {
	if strings.HasPrefix(address, "file://") {
		return filepath.FromSlash(urlPath(address)), true
	}
	return address, filepath.IsAbs(address)
}

func (r *repository) lfsFromFolder(ctx context.Context, dir string) (lfsDownload, error) {
	local := &repository{Fetcher: r.Fetcher, dir: dir}
	store, err := local.lfsStore(ctx)
	return func(_ context.Context, file lfsFile) ([]byte, error) {
		content, ok := file.readFrom(store)
		if !ok {
			return nil, errNotInStore
		}
		return content, nil
	}, err
}

// smudge has the user's git-lfs fetch a file.
func (r *repository) smudge(ctx context.Context, file lfsFile) ([]byte, error) {
	ctx, stall := r.watchStall(ctx)
	defer stall.stop()

	// git-lfs would otherwise install its hooks in the cache, or hand the pointer back if told to skip files.
	cmd := r.command(ctx, string(*file.content), "-c", "lfs.fetchexclude=", "-c", "lfs.fetchinclude=",
		"-c", "core.hooksPath="+filepath.Join(r.dir, "unused-hooks"), "lfs", "smudge")
	cmd.Env = append(cmd.Env, "GIT_LFS_SKIP_SMUDGE=0", "GIT_LFS_FORCE_PROGRESS=1")
	content, err := gitOutput(cmd, &gitStderr{onLine: func(string) { stall.reset() }})
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return content, err
}

// configuredLFSEndpoint returns the LFS server that the user's settings or the repository's .lfsconfig name, or "".
func (r *repository) configuredLFSEndpoint(ctx context.Context) (string, error) {
	out, err := r.runOffline(ctx, "config", "--default=", "--get", "lfs.url")
	if endpoint := strings.TrimSpace(string(out)); err != nil || endpoint != "" {
		return endpoint, err
	}
	settings, err := r.readSettings(ctx, ".lfsconfig")
	if settings["lfs.url"] != "" {
		return settings["lfs.url"], err
	}
	return settings["remote.origin.lfsurl"], err
}

// An lfsServer is the batch API of one repository.
type lfsServer struct {
	repository *repository
	endpoint   *url.URL // without its login
	login      *url.Userinfo
	header     http.Header // that the user's git settings add to requests
	objects    map[string]lfsObject
}

// An lfsObject is the server's answer for one pointer.
type lfsObject struct {
	OID     string
	Error   *struct{ Message string }
	Actions struct {
		Download struct {
			Href   string
			Header map[string]string
		}
	}
}

// newLFSServer returns the server at an endpoint, or for "" the server that belongs to the remote.
func (r *repository) newLFSServer(ctx context.Context, remote, endpoint string) (*lfsServer, error) {
	home, err := url.Parse(webAddress(remote))
	if err != nil {
		return nil, errors.New("the repository's address names no LFS server")
	}
	if endpoint == "" {
		endpoint = trimRepositorySuffix(home.String()) + ".git/info/lfs"
		if strings.Contains(home.Path, "/_git/") { // Azure DevOps has no .git in its addresses
			endpoint = strings.TrimSuffix(home.String(), "/") + "/info/lfs"
		}
	}
	u, err := url.Parse(endpoint)
	if err != nil || !isWebScheme(u.Scheme) {
		return nil, fmt.Errorf("its LFS server %s is not an http or https address", forMessage(endpoint))
	}

	server := &lfsServer{
		repository: r,
		endpoint:   u,
		login:      u.User,
		header:     http.Header{},
		objects:    map[string]lfsObject{},
	}
	if server.login == nil && isSameOrigin(u, home) {
		server.login = home.User
	}
	u.User = nil

	extra, _ := r.runOffline(ctx, "config", "--get-urlmatch", "http.extraHeader", u.String()) // it fails if unset
	if name, value, ok := strings.Cut(string(extra), ":"); ok {
		server.header.Set(name, strings.TrimSpace(value))
	}
	return server, nil
}

// webAddress returns the https address that stands beside a repository's ssh or git address.
func webAddress(remote string) string {
	if strings.HasPrefix(remote, "http://") || strings.HasPrefix(remote, "https://") {
		return remote
	}
	if !strings.Contains(remote, "://") {
		remote = "ssh://" + strings.Replace(remote, ":", "/", 1)
	}
	u, err := url.Parse(remote)
	if err != nil {
		return remote
	}
	return "https://" + u.Hostname() + u.EscapedPath()
}

func isSameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && a.Host == b.Host }

type lfsBatchRequest struct {
	Operation string       `json:"operation"`
	Transfers []string     `json:"transfers"`
	Objects   []lfsPointer `json:"objects"`
}

// ask asks the server where some files are. If it wants a login, the user's git gives one.
func (s *lfsServer) ask(ctx context.Context, files []lfsFile) error {
	batch := lfsBatchRequest{Operation: "download", Transfers: []string{"basic"}}
	for _, file := range files {
		batch.Objects = append(batch.Objects, file.lfsPointer)
	}
	body, err := json.Marshal(batch)
	if err != nil {
		return err
	}

	data, err := s.post(ctx, body)
	if wantsLogin(err) && s.signIn(ctx) {
		data, err = s.post(ctx, body)
	}
	if wantsLogin(err) {
		return fmt.Errorf("%s: %w; if it is private, give git a credential helper for that host", s.endpoint.Host, err)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.endpoint.Host, err)
	}

	answer, err := decodeJSON[struct{ Objects []lfsObject }](data)
	for _, object := range answer.Objects {
		s.objects[object.OID] = object
	}
	return err
}

// wantsLogin reports whether a server refused a request. Some answer 404 for a private repository.
func wantsLogin(err error) bool {
	status, _ := errors.AsType[statusError](err)
	return slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, status.code)
}

func (s *lfsServer) post(ctx context.Context, body []byte) ([]byte, error) {
	req, err := s.newRequest(ctx, http.MethodPost, s.endpoint.JoinPath("objects", "batch"), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", lfsMediaType)
	req.Header.Set("Content-Type", lfsMediaType)
	return s.fetcherFor(req.URL).send(req)
}

// newRequest returns a request that has the user's credentials only if it goes to the endpoint's own server.
func (s *lfsServer) newRequest(ctx context.Context, method string, to *url.URL, body io.Reader) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, method, to.String(), body)
	if err != nil || !isSameOrigin(to, s.endpoint) {
		return req, err
	}
	req.Header = s.header.Clone()
	if s.login != nil {
		password, _ := s.login.Password()
		req.SetBasicAuth(s.login.Username(), password)
	}
	return req, nil
}

func (s *lfsServer) fetcherFor(address *url.URL) *Fetcher {
	return s.repository.following(s.repository.spec.Location, address.String())
}

// signIn asks git for the user's login to the server, and reports whether there is one.
func (s *lfsServer) signIn(ctx context.Context) bool {
	address := *s.endpoint
	address.Path = strings.TrimSuffix(address.Path, "/info/lfs")
	fill := s.repository.offlineCommand(ctx, "url="+address.String()+"\n\n", "credential", "fill")
	out, err := gitOutput(fill, &gitStderr{})
	if err != nil {
		return false
	}

	fields := map[string]string{}
	for line := range strings.Lines(string(out)) {
		key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "=")
		fields[key] = value
	}
	s.login = url.UserPassword(fields["username"], fields["password"])
	return true
}

func (s *lfsServer) download(ctx context.Context, file lfsFile) ([]byte, error) {
	object := s.objects[file.OID]
	if object.Error != nil {
		return nil, fmt.Errorf("%s says: %s", s.endpoint.Host, text.Shorten(text.Fold(object.Error.Message), 200))
	}
	action := object.Actions.Download
	address, err := s.endpoint.Parse(action.Href)
	if err != nil || action.Href == "" || !isWebScheme(address.Scheme) {
		return nil, fmt.Errorf("%s gives no http or https address for it", s.endpoint.Host)
	}

	req, err := s.newRequest(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	for name, value := range action.Header {
		req.Header.Set(name, value)
	}
	return s.fetcherFor(address).send(req)
}
