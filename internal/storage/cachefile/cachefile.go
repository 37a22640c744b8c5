// Package cachefile stores disposable data that must load in a few
// milliseconds. A file is a version line, a run of numbers and strings, and a
// CRC-32C of both. One that is missing, damaged or of another version reads as
// absent, so a cache can be deleted or upgraded at any time.
package cachefile

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"unsafe"

	"github.com/knack/knack/internal/storage/disk"
)

const maxSize = 2 << 30

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// Name gives the file name for a key of any length.
func Name(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:12])
}

// A Writer builds a file's content.
type Writer struct{ buf []byte }

// NewWriter starts a file, with room for about size bytes.
func NewWriter(version string, size int) *Writer {
	w := &Writer{buf: make([]byte, 0, size)}
	w.String(version)
	return w
}

// Uint appends a number.
func (w *Writer) Uint(n uint64) { w.buf = binary.AppendUvarint(w.buf, n) }

// String appends a string.
func (w *Writer) String(s string) {
	w.Uint(uint64(len(s)))
	w.buf = append(w.buf, s...)
}

// Reset empties the writer, and keeps its room.
func (w *Writer) Reset() { w.buf = w.buf[:0] }

// Bytes returns what has been written.
func (w *Writer) Bytes() []byte { return w.buf }

// Save writes the file. A cache that cannot be written only costs time.
func (w *Writer) Save(path string) {
	_ = disk.WriteCache(path, binary.LittleEndian.AppendUint32(w.buf, checksum(w.buf)))
}

// A Reader takes values back in the order that they were written. Past the end
// it returns zeros, and Failed reports true.
type Reader struct {
	buf    []byte
	failed bool
}

// Open returns a reader of a file's values, or nil unless the file is whole and of this version.
func Open(path, version string) *Reader {
	data, err := disk.ReadFile(path, maxSize)
	if err != nil || len(data) < crc32.Size {
		return nil
	}

	end := len(data) - crc32.Size
	if binary.LittleEndian.Uint32(data[end:]) != checksum(data[:end]) {
		return nil
	}

	r := &Reader{buf: data[:end]}
	if r.String() != version {
		return nil
	}
	return r
}

// Uint reads a number.
func (r *Reader) Uint() uint64 {
	n, size := binary.Uvarint(r.buf)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.buf = r.buf[size:]
	return n
}

// Count reads the number of items that follow, each of at least a byte.
func (r *Reader) Count() int {
	n := r.Uint()
	if n > uint64(len(r.buf)) {
		r.fail()
		return 0
	}
	return int(n)
}

// String reads a string without copying it: nothing writes to the buffer again.
func (r *Reader) String() string {
	n := r.Count()
	s := unsafe.String(unsafe.SliceData(r.buf), n)
	r.buf = r.buf[n:]
	return s
}

// Failed reports whether the file ended too soon.
func (r *Reader) Failed() bool { return r.failed }

func (r *Reader) fail() {
	r.buf = nil
	r.failed = true
}
