package remote

import (
	"errors"
	"fmt"

	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/text"
)

var errCutOff = errors.New("the command's stream ended before the command did")

// An output collects what a program prints on both its streams.
type output []byte

// add appends a chunk of each stream, and fails once there is more than [sandbox.MaxOutput].
func (o *output) add(stdout, stderr []byte) error {
	*o = append(*o, stdout...)
	*o = append(*o, stderr...)
	if len(*o) > sandbox.MaxOutput {
		return fmt.Errorf("a command printed more than %s", text.Size(sandbox.MaxOutput))
	}
	return nil
}
