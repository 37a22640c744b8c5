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

// printJSON prints a command's one JSON value, indented on a terminal.
func printJSON[T any](o *output, value T) error {
	if o.columns > 0 {
		data, err := json.MarshalIndent(value, "", "  ")
		o.stdout.WriteString(text.EscapeJSON(string(data)) + "\n")
		return err
	}
	return encodeJSON(o.stdout, value)
}

// printJSONList prints a long list in batches, which keeps it out of memory and
// lets all processors encode it.
func printJSONList[T any](o *output, n int, row func(i int) T) error {
	const part, parts = 128, 8
	rows := make([]T, 0, min(n, part*parts))
	if n == 0 || o.columns > 0 {
		for i := range n {
			rows = append(rows, row(i))
		}
		return printJSON(o, rows)
	}
	var encoded [parts]bytes.Buffer
	var errs [parts]error
	for done, separator := 0, byte('['); done < n; done += len(rows) {
		for rows = rows[:0]; len(rows) < cap(rows) && done+len(rows) < n; {
			rows = append(rows, row(done+len(rows)))
		}
		batch := slices.Collect(slices.Chunk(rows, part))
		parallel.Each(len(batch), func(i int) { errs[i] = encodeJSON(&encoded[i], batch[i]) })
		if err := errors.Join(errs[:]...); err != nil {
			return err
		}
		for i := range batch {
			o.stdout.WriteByte(separator)
			o.stdout.Write(encoded[i].Bytes()[len("[") : encoded[i].Len()-len("]\n")])
			encoded[i].Reset()
			separator = ','
		}
	}
	o.stdout.WriteString("]\n")
	return nil
}

func encodeJSON[T any](w io.Writer, value T) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc.Encode(value)
}
