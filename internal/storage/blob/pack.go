package blob

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math"
	"sync"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/skill"
)

// Making a gzip writer or reader costs more than packing a small skill, so they are pooled.
var (
	packers      = packersAt(gzip.BestSpeed)
	quickPackers = packersAt(gzip.HuffmanOnly)
	unpackers    = sync.Pool{New: func() any { return new(gzip.Reader) }}
)

func packersAt(level int) *sync.Pool {
	return &sync.Pool{New: func() any {
		w, _ := gzip.NewWriterLevel(nil, level) // the level exists
		return w
	}}
}

// Pack returns a tree's archive.
func Pack(t *tree.Tree) ([]byte, error) {
	w, _ := packers.Get().(*gzip.Writer)
	defer packers.Put(w)

	var packed bytes.Buffer
	w.Reset(&packed)
	if err := t.WriteTar(w); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return packed.Bytes(), nil
}

// Unpack reads an archive, and fails with ErrLost unless it holds the tree with an ID. Where is the
// archive's path or URL, for that error.
func Unpack(id, where string, data []byte) (*tree.Tree, error) {
	t, err := tree.Unpack(data, skill.Limits{SkillBytes: 1 << 40, Files: math.MaxInt32})
	if err != nil || t.ID() != id {
		return nil, Lost(where, errors.New("it is damaged"))
	}
	return t, nil
}

// plainTar returns a tree's archive before compression.
func plainTar(t *tree.Tree) ([]byte, error) {
	const overhead = 1 << 10 // of a file's header and padding, and of the archive's end
	size := overhead
	for _, file := range t.Files {
		size += len(file.Content) + overhead
	}

	var plain bytes.Buffer
	plain.Grow(size)
	if err := t.WriteTar(&plain); err != nil {
		return nil, err
	}
	return plain.Bytes(), nil
}

// compress returns the gzip of some content, made by a writer from the pool.
func compress(content []byte, pool *sync.Pool) ([]byte, error) {
	w, _ := pool.Get().(*gzip.Writer)
	defer pool.Put(w)

	var packed bytes.Buffer
	packed.Grow(len(content) * 2 / 3)
	w.Reset(&packed)
	if _, err := w.Write(content); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return packed.Bytes(), nil
}

// isGzipOf reports whether packed is the gzip of exactly this content.
func isGzipOf(packed, content []byte) bool {
	r, _ := unpackers.Get().(*gzip.Reader)
	defer unpackers.Put(r)
	if err := r.Reset(bytes.NewReader(packed)); err != nil {
		return false
	}

	found := make([]byte, len(content))
	if _, err := io.ReadFull(r, found); err != nil || !bytes.Equal(found, content) {
		return false
	}

	// Reading past the end checks the gzip's own sum.
	n, err := r.Read(make([]byte, 1))
	return n == 0 && errors.Is(err, io.EOF)
}
