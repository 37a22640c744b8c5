package api

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
)

// OK is the answer of a route that has nothing else to say.
type OK struct {
	OK bool `json:"ok"`
}

// okUnless turns the error of a route's last step into the route's result.
func okUnless(err error) (OK, error) {
	if err != nil {
		return OK{}, err
	}
	return OK{OK: true}, nil
}

// An Answer is a result as JSON.
type Answer struct {
	Body []byte
	ETag string
	// IsBytes says that the body is a file as it is, and not JSON.
	IsBytes bool
}

// Encode returns a result as JSON, with an ETag that depends only on those bytes.
func Encode[T any](result T) (*Answer, error) {
	if content, ok := any(result).(Bytes); ok {
		return &Answer{Body: content, ETag: etagOf(content), IsBytes: true}, nil
	}

	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(result); err != nil {
		return nil, fmt.Errorf("cannot encode the answer: %w", err)
	}
	return &Answer{Body: body.Bytes(), ETag: etagOf(body.Bytes())}, nil
}

func etagOf(body []byte) string {
	sum := sha256.Sum256(body)
	return `"` + hex.EncodeToString(sum[:12]) + `"`
}
