package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/text"
)

// printResult prints a command's result as JSON with --json, and otherwise with asText.
func printResult[T any](out *output, result T, asText func(*output, T)) error {
	if out.json {
		return printJSON(out, result)
	}
	asText(out, result)
	return nil
}

// printJSON prints a command's one JSON value, indented on a terminal.
func printJSON[T any](out *output, value T) error {
	if out.columns == 0 {
		return encodeJSON(out.stdout, value)
	}

	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	out.stdout.WriteString(text.EscapeJSON(string(data)) + "\n")
	return nil
}

// printJSONList is printJSON for a list that may be long. An empty list is [], never null.
//
// It encodes a few chunks at a time, on all processors, and joins them. One json.Encoder holds
// the whole text in memory, and makes "list --json" of 10,000 skills almost a fifth slower.
func printJSONList[T any](out *output, rows []T) error {
	const (
		rowsPerChunk   = 128
		chunksPerBatch = 8
	)
	if len(rows) == 0 {
		return printJSON(out, []T{})
	}
	if out.columns > 0 {
		return printJSON(out, rows)
	}

	var encoded [chunksPerBatch]bytes.Buffer
	var errs [chunksPerBatch]error
	separator := byte('[')

	for batch := range slices.Chunk(rows, rowsPerChunk*chunksPerBatch) {
		chunks := slices.Collect(slices.Chunk(batch, rowsPerChunk))
		parallel.Each(len(chunks), func(i int) {
			encoded[i].Reset()
			errs[i] = encodeJSON(&encoded[i], chunks[i])
		})
		if err := errors.Join(errs[:]...); err != nil {
			return err
		}

		for i := range chunks {
			array := encoded[i].Bytes()
			elements := array[len("[") : len(array)-len("]\n")]
			out.stdout.WriteByte(separator)
			out.stdout.Write(elements)
			separator = ','
		}
	}
	out.stdout.WriteString("]\n")
	return nil
}

func encodeJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
