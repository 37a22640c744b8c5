// Package s3 keeps archives in a bucket. Only the command line imports it, so that a
// program which embeds knack does not link the client.
package s3

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"golang.org/x/sync/errgroup"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/outage"
)

const (
	// timeout is how long the server may be silent before it counts as away.
	timeout = 4 * time.Second
	// slowestRate is the bytes a second below which a transfer counts as stalled.
	slowestRate = 1 << 20
	// maxUploads is how many archives PutAll sends at once.
	maxUploads = 8
)

// A Bucket is a [blob.Store] in S3, or in a server that speaks its protocol.
type Bucket struct {
	client *minio.Client
	name   string
	prefix string
	hold   func(exclusive bool) (func(), error)
}

// Open returns the bucket at s3://bucket/prefix?endpoint=URL&region=NAME, with the keys from the usual AWS
// variables or credentials file. It contacts nothing yet. A bucket has no locks, so the caller supplies hold.
func Open(location string, hold func(exclusive bool) (func(), error)) (*Bucket, error) {
	u, err := url.Parse(location)
	if err != nil || u.Scheme != "s3" || u.Host == "" || u.User != nil {
		return nil, errors.New("KNACK_BLOB_URL is not like s3://bucket/prefix?endpoint=http://host:port, " +
			"with the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}

	query := u.Query()
	endpoint, err := parseEndpoint(query.Get("endpoint"))
	if err != nil {
		return nil, err
	}

	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds:      findCredentials(),
		Secure:     endpoint.Scheme == "https",
		MaxRetries: 2,
		Region:     cmp.Or(query.Get("region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), "us-east-1"),
	})
	if err != nil {
		return nil, fmt.Errorf("KNACK_BLOB_URL: %w", err)
	}
	return &Bucket{client: client, name: u.Host, prefix: strings.Trim(u.Path, "/"), hold: hold}, nil
}

// parseEndpoint returns the server that was given, or else the environment's, or else Amazon's.
func parseEndpoint(given string) (*url.URL, error) {
	const amazon = "https://s3.amazonaws.com"
	address := cmp.Or(given, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), amazon)

	endpoint, err := url.Parse(address)
	if err != nil || endpoint.Host == "" || (endpoint.Scheme != "http" && endpoint.Scheme != "https") {
		return nil, errors.New("the endpoint in KNACK_BLOB_URL is not like http://host:port")
	}
	return endpoint, nil
}

func findCredentials() *credentials.Credentials {
	providers := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}

	// A role is asked for only where the environment names one.
	namesRole := os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "" ||
		os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") != "" ||
		os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") != ""
	if namesRole {
		providers = append(providers, &credentials.IAM{})
	}
	return credentials.NewChainCredentials(providers)
}

func (b *Bucket) key(id string) (string, error) {
	key, err := blob.Key(id)
	if err != nil {
		return "", err
	}
	return path.Join(b.prefix, key), nil
}

func (b *Bucket) where(key string) string { return "s3://" + b.name + "/" + key }

// explain turns the client's error, which may be nil, into a lost archive, an outage or a refusal.
func (b *Bucket) explain(key string, err error) error {
	if err == nil {
		return nil
	}

	response := minio.ToErrorResponse(err)
	if response.Code == minio.NoSuchKey {
		return blob.Lost(b.where(key), errors.New("it is not there"))
	}

	status := response.StatusCode // 0 if there was no answer
	if status == 0 || status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
		const remedy = "check that the endpoint of KNACK_BLOB_URL is up and in reach, and try again"
		return outage.Of("the store of archives", fmt.Errorf("%w; %s", err, remedy))
	}
	return fmt.Errorf("%w: %s: %w; check KNACK_BLOB_URL and the AWS variables", blob.ErrFailed, b.where(key), err)
}

// transferTimeout returns how long sending or receiving size bytes may take.
func transferTimeout(size int64) time.Duration {
	return timeout + time.Duration(size/slowestRate)*time.Second
}

// Check fails unless the bucket can be listed.
func (b *Bucket) Check() error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix, MaxKeys: 1}) {
		return b.explain(b.prefix, object.Err)
	}
	return b.explain(b.prefix, ctx.Err())
}

// Put uploads a tree's archive even if the bucket has it, which mends the archive and renews its time.
func (b *Bucket) Put(t *tree.Tree) error {
	key, err := b.key(t.ID())
	if err != nil {
		return err
	}
	data, err := blob.Pack(t)
	if err != nil {
		return err
	}

	size := int64(len(data))
	ctx, cancel := context.WithTimeout(context.Background(), transferTimeout(size))
	defer cancel()

	opts := minio.PutObjectOptions{ContentType: "application/gzip", SendContentMd5: true, DisableMultipart: true}
	_, err = b.client.PutObject(ctx, b.name, key, bytes.NewReader(data), size, opts)
	return b.explain(key, err)
}

// PutAll uploads several archives at once, and starts no more after one has failed.
func (b *Bucket) PutAll(n int, each func(i int) (*tree.Tree, error)) error {
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(maxUploads)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error {
			t, err := each(i)
			if err != nil {
				return err
			}
			return b.Put(t)
		})
	}
	return group.Wait()
}

// Get downloads the tree with an ID, and checks that the content matches the ID.
func (b *Bucket) Get(id string) (*tree.Tree, error) {
	key, err := b.key(id)
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	timer := time.AfterFunc(timeout, func() { cancel(errors.New("it did not answer in time")) })
	defer timer.Stop()

	data, err := b.download(ctx, key, timer)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return nil, b.explain(key, err)
	}
	return blob.Unpack(id, b.where(key), data)
}

// download reads an object, and extends the timer once the object's size is known.
func (b *Bucket) download(ctx context.Context, key string, timer *time.Timer) ([]byte, error) {
	core := minio.Core{Client: b.client}
	body, info, _, err := core.GetObject(ctx, b.name, key, minio.GetObjectOptions{})
	if err != nil {
		return nil, err
	}
	defer body.Close()

	timer.Reset(transferTimeout(info.Size))
	return io.ReadAll(body)
}

// Has reports whether the bucket has an ID's archive. It reports false if the server cannot be asked.
func (b *Bucket) Has(id string) bool {
	key, err := b.key(id)
	if err != nil {
		return false
	}

	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	_, err = b.client.StatObject(ctx, b.name, key, minio.StatObjectOptions{})
	return err == nil
}

// Hold takes the lock that Open was given.
func (b *Bucket) Hold(exclusive bool) (release func(), err error) { return b.hold(exclusive) }

// Sweep deletes the archives that are not kept and were last stored before a time. It touches only
// objects that are named as archives, since the bucket may hold others.
func (b *Bucket) Sweep(keep map[string]bool, before time.Time, dryRun bool) (count int, size int64, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	timer := time.AfterFunc(timeout, cancel)
	defer timer.Stop()

	opts := minio.ListObjectsOptions{Prefix: path.Join(b.prefix, "v1") + "/", Recursive: true}
	for object := range b.client.ListObjectsIter(ctx, b.name, opts) {
		timer.Reset(timeout)
		if object.Err != nil {
			return count, size, b.explain(b.prefix, object.Err)
		}

		id := blob.IDOf(object.Key)
		key, err := b.key(id)
		isArchive := err == nil && key == object.Key
		if !isArchive || keep[id] || object.LastModified.After(before) {
			continue
		}

		count++
		size += object.Size
		if dryRun {
			continue
		}
		if err := b.client.RemoveObject(ctx, b.name, object.Key, minio.RemoveObjectOptions{}); err != nil {
			return count, size, b.explain(object.Key, err)
		}
	}
	return count, size, b.explain(b.prefix, ctx.Err())
}

// List returns the ID of every archive.
func (b *Bucket) List() ([]string, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	timer := time.AfterFunc(timeout, cancel)
	defer timer.Stop()

	var ids []string
	opts := minio.ListObjectsOptions{Prefix: path.Join(b.prefix, "v1") + "/", Recursive: true}
	for object := range b.client.ListObjectsIter(ctx, b.name, opts) {
		timer.Reset(timeout)
		if object.Err != nil {
			return nil, b.explain(b.prefix, object.Err)
		}

		id := blob.IDOf(object.Key)
		if key, err := b.key(id); err == nil && key == object.Key {
			ids = append(ids, id)
		}
	}
	return ids, b.explain(b.prefix, ctx.Err())
}
