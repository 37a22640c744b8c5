package cli

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/fleet/sandbox/remote"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/postgres"
	"github.com/knack/knack/internal/storage/s3"
	"github.com/knack/knack/internal/storage/store"
)

// getenv ignores the white space that a file of secrets often leaves around a value.
func getenv(name string) string {
	return strings.TrimSpace(os.Getenv(name))
}

// useRemoteServices takes PostgreSQL, S3 and the sandbox providers from the environment.
func useRemoteServices(opts *app.Options) {
	host, _ := os.Hostname() // without a host name, KNACK_NODE names the node
	opts.Node = cmp.Or(getenv("KNACK_NODE"), host)
	opts.Providers = remote.Providers(os.Getenv)

	if address := getenv("KNACK_DATABASE_URL"); address != "" {
		opts.Connect = func(ctx context.Context, mayCreate func() error) (*store.Store, error) {
			return postgres.Open(ctx, address, mayCreate)
		}
	}
	if location := getenv("KNACK_BLOB_URL"); location != "" {
		opts.Bucket = func(hold func(bool) (func(), error)) (blob.Store, error) {
			return s3.Open(location, hold)
		}
	}
}
