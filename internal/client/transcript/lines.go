package transcript

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// longestLine has room for a message with several images in it.
const longestLine = 256 << 20

// eachRecord decodes those lines of a file that contain one of some words. Transcripts run to gigabytes, and most
// lines are of no interest. A file whose name ends in .zst is decompressed.
func eachRecord[T any](ctx context.Context, path string, words []string, visit func(*T)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	var content io.Reader = file
	if strings.HasSuffix(path, ".zst") {
		decoder, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer decoder.Close()
		content = decoder
	}

	lines := bufio.NewScanner(content)
	lines.Buffer(make([]byte, 64<<10), longestLine)
	for ctx.Err() == nil && lines.Scan() {
		line := lines.Bytes()
		if slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(line, []byte(word)) }) {
			visit(decode[T](line))
		}
	}
	return lines.Err()
}

// decode leaves a field of an unexpected type empty, and the whole record if it is cut short, as the last line is
// while a client writes it.
func decode[T any](data []byte) *T {
	var record T
	_ = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &record)
	return &record
}
