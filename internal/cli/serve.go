package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/server/console"
	"github.com/knack/knack/internal/server/gateway"
	"github.com/knack/knack/internal/storage/s3"
	"github.com/knack/knack/internal/storage/store"
)

type serveOptions struct {
	listen, skillsDir string
	certificate, key  string
	hosts             []string
	verbose           bool
}

func newServe(s *session) *cobra.Command {
	var opts serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve skills over HTTP and MCP, and the console for a browser",
		Long: `Run the gateway. Every route but /healthz needs a token. The admin token is
KNACK_ADMIN_TOKEN, of 20 characters or more, or else one that the first start makes and
prints once.

It keeps all in this home, unless KNACK_DATABASE_URL and KNACK_BLOB_URL name PostgreSQL and
S3; with those, any number of replicas can run.`,
		Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error { return runServe(ctx, s, opts) }),
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.listen, "listen", "127.0.0.1:7455", "listen on this `HOST:PORT`")
	flags.StringVar(&opts.skillsDir, "skills-dir", "", "register the skills in this `DIR` at start, linked to their folders")
	flags.StringSliceVar(&opts.hosts, "allow-host", nil, "also answer to these `NAMES`, besides localhost and any address")
	flags.StringVar(&opts.certificate, "tls-cert", "", "serve HTTPS with the certificate in this `FILE`")
	flags.StringVar(&opts.key, "tls-key", "", "and the key in this `FILE`")
	flags.BoolVarP(&opts.verbose, "verbose", "v", false, "log every request, and not only changes and failures")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

func runServe(ctx context.Context, s *session, opts serveOptions) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal does not wait
	host, _, err := net.SplitHostPort(opts.listen)
	if err != nil {
		return usagef("--listen is HOST:PORT, such as 127.0.0.1:7455, not %.60q", opts.listen)
	}
	config, scheme, err := opts.tls()
	if err != nil {
		return err
	}
	l, err := net.Listen("tcp", opts.listen)
	if err != nil {
		return fmt.Errorf("cannot listen on %s: %w; choose another address with --listen", opts.listen, errors.Unwrap(err))
	}
	defer l.Close()
	log := opts.logger(s.stderr)
	service, err := startService(ctx, s, opts, log)
	if err != nil {
		return err
	}
	hosts := append([]string{host}, opts.hosts...)
	if at, ok := l.Addr().(*net.TCPAddr); ok && at.IP.IsLoopback() { // elsewhere, standard output is likely a log that others read
		code, err := service.Link(ctx)
		if err != nil {
			return err
		}
		s.linef("The console, by a link that works once: %s://%s%s", scheme, l.Addr(), console.LinkTo(code))
	} else {
		name, _ := os.Hostname() // without one, --allow-host gives the names
		if hosts = append(hosts, name); config == nil {
			log.Warn("tokens cross the network in the clear; use --tls-cert, or a proxy that has TLS")
		}
	}
	s.linef("knack is serving on %s://%s", scheme, l.Addr())
	if err := s.flush(); err != nil {
		return err
	}
	return gateway.New(gateway.Options{Service: service, Log: log, Hosts: hosts}).Serve(ctx, l, config)
}

func (o serveOptions) tls() (config *tls.Config, scheme string, err error) {
	if o.certificate == "" {
		return nil, "http", nil
	}
	pair, err := tls.LoadX509KeyPair(o.certificate, o.key)
	if err != nil {
		return nil, "", fmt.Errorf("cannot use --tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, "https", nil
}

// logger writes JSON, unless a person is watching.
func (o serveOptions) logger(to *os.File) *slog.Logger {
	opts := &slog.HandlerOptions{}
	if o.verbose {
		opts.Level = slog.LevelDebug
	}
	if isTerminal(to) {
		return slog.New(slog.NewTextHandler(to, opts))
	}
	return slog.New(slog.NewJSONHandler(to, opts))
}

// startService proves the storage, registers what the server brings, and sees that there is an admin.
func startService(ctx context.Context, s *session, opts serveOptions, log *slog.Logger) (*api.Service, error) {
	adminToken := strings.TrimSpace(os.Getenv("KNACK_ADMIN_TOKEN"))
	if err := api.CheckAdminToken(adminToken); err != nil { // before anything is written
		return nil, err
	}

	s.watch, s.serving = true, true
	a, err := s.open()
	if err != nil {
		return nil, err
	}
	if bucket, ok := a.Archives.(*s3.Bucket); ok {
		err = bucket.Check()
	} else if a.Shared() {
		log.Warn("archives are in this home, which other replicas cannot read; set KNACK_BLOB_URL")
	}
	if err == nil && opts.skillsDir != "" {
		opts.skillsDir, err = filepath.Abs(opts.skillsDir)
	}
	if err != nil {
		return nil, err
	}
	notes, err := a.Seed(ctx, opts.skillsDir)
	if err != nil {
		return nil, err
	}
	for _, note := range notes {
		log.Warn(note)
	}
	log.Info(a.Folders.TierNote(catalog.DefaultAgent), "database", a.Where(), "version", version())

	service := api.NewService(a, opts.skillsDir, version())
	made, err := service.EnsureAdmin(ctx, adminToken)
	if errors.Is(err, store.ErrRevoked) { // a restart must not take the agents' skills away
		log.Warn("KNACK_ADMIN_TOKEN was revoked, and is ignored; set it to a new secret, or unset it")
		return service, nil
	}
	if made != "" {
		s.linef("The admin token, shown this once: %s", made)
	}
	return service, err
}
