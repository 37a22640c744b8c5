// Package wire reads and writes protocol buffers by the numbers of their fields, for a service
// whose few messages have no schema to generate code from.
package wire

import (
	"errors"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// A Message is encoded. Two put together are one with the fields of both.
type Message []byte

// Bytes returns a field of text or bytes.
func Bytes[T ~string | ~[]byte](field protowire.Number, value T) Message {
	return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), []byte(value))
}

// Nested returns a field that is a message.
func Nested(field protowire.Number, fields ...Message) Message {
	return Bytes(field, slices.Concat(fields...))
}

// Number returns a field that is a number, an enum or a bool.
func Number(field protowire.Number, value uint64) Message {
	return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), value)
}

// All returns each value of a field: its content, or a number's encoding. It stops at any damage.
func (m Message) All(field protowire.Number) (values []Message) {
	for len(m) > 0 {
		number, kind, length := protowire.ConsumeField(m)
		if length < 0 {
			break
		}
		if number == field {
			_, _, tag := protowire.ConsumeTag(m)
			value := m[tag:length]
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			values = append(values, value)
		}
		m = m[length:]
	}
	return values
}

// Get returns a field's last value. It is nil only if there is none.
func (m Message) Get(field protowire.Number) Message {
	if values := m.All(field); values != nil {
		return values[len(values)-1]
	}
	return nil
}

// Number returns 0 for a field that is left out.
func (m Message) Number(field protowire.Number) uint64 {
	n, _ := protowire.ConsumeVarint(m.Get(field))
	return n
}

// Codec lets connect carry a *Message.
type Codec struct{}

var errType = errors.New("not a *wire.Message")

// Name is that of the encoding.
func (Codec) Name() string { return "proto" }

// Marshal returns the message as it is.
func (Codec) Marshal(v any) ([]byte, error) {
	if m, ok := v.(*Message); ok {
		return slices.Clone(*m), nil
	}
	return nil, errType
}

// Unmarshal copies, since connect reuses its buffers.
func (Codec) Unmarshal(data []byte, into any) error {
	m, ok := into.(*Message)
	if !ok {
		return errType
	}
	*m = slices.Clone(data)
	return nil
}
