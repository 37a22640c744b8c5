package cli

import (
	"encoding/json"
	"io"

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

// printJSONList is printJSON for a list, which is [] and never null when empty.
func printJSONList[T any](out *output, rows []T) error {
	if rows == nil {
		rows = []T{}
	}
	return printJSON(out, rows)
}

func encodeJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
