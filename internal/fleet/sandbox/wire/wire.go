// Package wire reads and writes protocol buffers by the numbers of their fields, for a service
// whose few messages have no schema to generate code from.
package wire

import (
	"errors"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// A Message is an encoded protocol buffer. Two messages joined end to end make one with the fields of both.
type Message []byte

// Bytes returns a message with one field of text or bytes.
func Bytes[T ~string | ~[]byte](field protowire.Number, value T) Message {
	tag := protowire.AppendTag(nil, field, protowire.BytesType)
	return protowire.AppendBytes(tag, []byte(value))
}

// Nested returns a message with one field, which is itself a message with the given fields.
func Nested(field protowire.Number, fields ...Message) Message {
	return Bytes(field, slices.Concat(fields...))
}

// Number returns a message with one field that is a number, an enum or a bool.
func Number(field protowire.Number, value uint64) Message {
	tag := protowire.AppendTag(nil, field, protowire.VarintType)
	return protowire.AppendVarint(tag, value)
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

// Get returns a field's last value, or nil if the message lacks the field. An empty value is not nil.
func (m Message) Get(field protowire.Number) Message {
	values := m.All(field)
	if values == nil {
		return nil
	}
	return values[len(values)-1]
}

// Number returns the value of a numeric field, or 0 if the message lacks the field.
func (m Message) Number(field protowire.Number) uint64 {
	n, _ := protowire.ConsumeVarint(m.Get(field))
	return n
}

// Codec lets connect carry a *Message.
type Codec struct{}

var errType = errors.New("not a *wire.Message")

// Name returns the encoding's name in a request's content type.
func (Codec) Name() string { return "proto" }

// Marshal returns the message as it is.
func (Codec) Marshal(v any) ([]byte, error) {
	if m, ok := v.(*Message); ok {
		return slices.Clone(*m), nil
	}
	return nil, errType
}

// Unmarshal copies data into a *Message, since connect reuses its buffers.
func (Codec) Unmarshal(data []byte, into any) error {
	m, ok := into.(*Message)
	if !ok {
		return errType
	}
	*m = slices.Clone(data)
	return nil
}
