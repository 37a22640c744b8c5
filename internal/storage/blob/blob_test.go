package blob_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/outage"
	"github.com/knack/knack/internal/storage/s3"
	"github.com/knack/knack/internal/testkit"
)

func TestEveryStore(t *testing.T) {
	t.Run("folder", func(t *testing.T) {
		dir := t.TempDir()
		suite(t, blob.Folder(dir), func(key string) { testkit.Write(t, dir, testkit.Files{key: "rotten"}) })
	})
	t.Run("S3", func(t *testing.T) {
		server := testkit.StartMinIO(t)
		t.Setenv("AWS_ACCESS_KEY_ID", testkit.S3Key)
		t.Setenv("AWS_SECRET_ACCESS_KEY", testkit.S3Key)
		name, url := server.Bucket()
		bucket, err := s3.Open(url, blob.Folder(t.TempDir()).Hold)
		testkit.Must(t, err)
		testkit.Must(t, bucket.Check())
		suite(t, bucket, func(key string) {
			opts := minio.PutObjectOptions{PartSize: 5 << 20}
			_, err := server.Client.PutObject(t.Context(), name, "skills/"+key, strings.NewReader("rotten"), -1, opts)
			testkit.Must(t, err)
		})
		absent, _ := s3.Open(strings.Replace(url, name, "absent", 1), nil)
		testkit.WantError(t, absent.Check(), "check KNACK_BLOB_URL")

		server.Stop()
		if !outage.Is(bucket.Check()) {
			t.Error("a stopped server is no outage")
		}
		testkit.WantError(t, bucket.Check(), "the store of archives is unavailable", "KNACK_BLOB_URL")
	})
}

func suite(t *testing.T, s blob.Store, damage func(key string)) {
	trees := make([]*tree.Tree, 120)
	for i := range trees {
		trees[i], _ = tree.New([]tree.File{
			tree.Plain("SKILL.md", fmt.Append(nil, i), false),
			tree.Plain("é/run", nil, true),
		})
	}
	first := trees[0].ID()
	if _, err := s.Get(first); err == nil || s.Has(first) {
		t.Error("it has what was never put")
	}
	release, err := s.Hold(false)
	testkit.Must(t, errors.Join(err, s.PutAll(len(trees), func(i int) (*tree.Tree, error) { return trees[i], nil })))
	release()
	if got, err := s.Get(first); err != nil || !s.Has(first) || !got.Files[1].Executable() {
		t.Errorf("got %v, %v", got, err)
	}

	key, _ := blob.Key(first)
	damage(key)
	_, err = s.Get(first)
	if !errors.Is(err, blob.ErrLost) {
		t.Errorf("a damaged archive gave %v, want ErrLost", err)
	}
	testkit.Must(t, s.Put(trees[0]))

	later := time.Now().Add(time.Hour)
	for i, c := range []struct {
		before time.Time
		dryRun bool
		want   int
	}{{time.Now().Add(-time.Hour), false, 0}, {later, true, 119}, {later, false, 119}, {later, false, 0}} {
		if count, _, err := s.Sweep(map[string]bool{first: true}, c.before, c.dryRun); err != nil || count != c.want {
			t.Errorf("sweep %d took %d, %v", i, count, err)
		}
	}
	_, err = s.Get(first)
	testkit.Must(t, err)
}
