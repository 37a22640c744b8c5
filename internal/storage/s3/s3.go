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
	patience = 4 * time.Second
	// slowest is the bytes a second below which a transfer counts as stalled.
	slowest = 1 << 20
)

// A Bucket is a blob.Store.
type Bucket struct {
	client       *minio.Client
	name, prefix string
	hold         func(exclusive bool) (func(), error)
}

// Open takes s3://bucket/prefix?endpoint=URL&region=NAME, and the usual AWS variables or
// credentials file. A bucket has no locks, so hold is another's. It contacts nothing yet.
func Open(location string, hold func(exclusive bool) (func(), error)) (*Bucket, error) {
	u, err := url.Parse(location)
	if err != nil || u.Scheme != "s3" || u.Host == "" || u.User != nil {
		return nil, errors.New("KNACK_BLOB_URL is not like s3://bucket/prefix?endpoint=http://host:port, with the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	endpoint, err := url.Parse(cmp.Or(u.Query().Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("the endpoint in KNACK_BLOB_URL is not like http://host:port")
	}
	providers := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	// A role is asked for only where the environment names one.
	if cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")) != "" {
		providers = append(providers, &credentials.IAM{})
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds: credentials.NewChainCredentials(providers), Secure: endpoint.Scheme == "https", MaxRetries: 2,
		Region: cmp.Or(u.Query().Get("region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), "us-east-1"),
	})
	if err != nil {
		return nil, fmt.Errorf("KNACK_BLOB_URL: %w", err)
	}
	return &Bucket{client, u.Host, strings.Trim(u.Path, "/"), hold}, nil
}

func (b *Bucket) key(id string) (string, error) {
	key, err := blob.Key(id)
	return path.Join(b.prefix, key), err
}

func (b *Bucket) where(key string) string { return "s3://" + b.name + "/" + key }

func (b *Bucket) explain(key string, err error) error {
	switch status := minio.ToErrorResponse(err).StatusCode; {
	case err == nil:
		return nil
	case minio.ToErrorResponse(err).Code == minio.NoSuchKey:
		return blob.Lost(b.where(key), errors.New("it is not there"))
	case status == 0 || status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		return outage.Of("the store of archives", fmt.Errorf("%w; check that the endpoint of KNACK_BLOB_URL is up and in reach, and try again", err))
	}
	return fmt.Errorf("%w: %s: %w; check KNACK_BLOB_URL and the AWS variables", blob.ErrFailed, b.where(key), err)
}

func allowing(size int64) time.Duration { return patience + time.Duration(size/slowest)*time.Second }

// Check fails unless the bucket can be listed.
func (b *Bucket) Check() error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix, MaxKeys: 1}) {
		return b.explain(b.prefix, object.Err)
	}
	return b.explain(b.prefix, ctx.Err())
}

// Put uploads even what is there, which mends it and renews its time.
func (b *Bucket) Put(t *tree.Tree) error {
	key, _ := b.key(t.ID()) // an ID is a digest
	data, err := blob.Pack(t)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), allowing(int64(len(data))))
	defer cancel()
	_, err = b.client.PutObject(ctx, b.name, key, bytes.NewReader(data), int64(len(data)),
		minio.PutObjectOptions{ContentType: "application/gzip", SendContentMd5: true, DisableMultipart: true})
	return b.explain(key, err)
}

// PutAll uploads several at once.
func (b *Bucket) PutAll(n int, each func(i int) (*tree.Tree, error)) error {
	g, failed := errgroup.WithContext(context.Background())
	g.SetLimit(8)
	for i := 0; i < n && failed.Err() == nil; i++ {
		g.Go(func() error {
			t, err := each(i)
			if err != nil {
				return err
			}
			return b.Put(t)
		})
	}
	return g.Wait()
}

// Get downloads and checks one.
func (b *Bucket) Get(id string) (*tree.Tree, error) {
	key, err := b.key(id)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	silence := time.AfterFunc(patience, func() { cancel(errors.New("it did not answer in time")) })
	defer silence.Stop()
	body, info, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, key, minio.GetObjectOptions{})
	var data []byte
	if err == nil {
		defer body.Close()
		silence.Reset(allowing(info.Size))
		data, err = io.ReadAll(body)
	}
	if err != nil {
		return nil, b.explain(key, cmp.Or(context.Cause(ctx), err))
	}
	return blob.Unpack(id, b.where(key), data)
}

// Has is false if it cannot tell.
func (b *Bucket) Has(id string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	key, err := b.key(id)
	if err == nil {
		_, err = b.client.StatObject(ctx, b.name, key, minio.StatObjectOptions{})
	}
	return err == nil
}

// Hold takes the lock that Open was given.
func (b *Bucket) Hold(exclusive bool) (release func(), err error) { return b.hold(exclusive) }

// Sweep touches only objects that are named as archives.
func (b *Bucket) Sweep(keep map[string]bool, before time.Time, dryRun bool) (count int, size int64, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	silence := time.AfterFunc(patience, cancel)
	defer silence.Stop()
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: path.Join(b.prefix, "v1") + "/", Recursive: true}) {
		if silence.Reset(patience); object.Err != nil {
			return count, size, b.explain(b.prefix, object.Err)
		}
		id := blob.IDOf(object.Key)
		if key, _ := b.key(id); key != object.Key || keep[id] || object.LastModified.After(before) {
			continue
		}
		if count, size = count+1, size+object.Size; dryRun {
			continue
		}
		if err := b.client.RemoveObject(ctx, b.name, object.Key, minio.RemoveObjectOptions{}); err != nil {
			return count, size, b.explain(object.Key, err)
		}
	}
	return count, size, b.explain(b.prefix, ctx.Err())
}
