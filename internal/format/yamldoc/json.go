package yamldoc

import (
	"bytes"
	"encoding/json"
)

// MarshalJSON writes the value with YAML 1.2's types and its keys in order.
func (v Value) MarshalJSON() ([]byte, error) {
	switch {
	case v.IsNull():
		return []byte("null"), nil
	case v.IsList():
		return json.Marshal(v.Items())
	case v.IsMap():
		return v.marshalMap()
	}

	switch v.node.ShortTag() {
	case "!!bool":
		on, _ := v.Bool()
		return json.Marshal(on)
	case "!!int", "!!float":
		if number, ok := v.jsonNumber(); ok {
			return number, nil
		}
	}
	return json.Marshal(v.node.Value)
}

// jsonNumber keeps a number's spelling, such as 1.10, where JSON allows it.
// It fails for a number that JSON cannot hold, such as .inf.
func (v Value) jsonNumber() (encoded []byte, ok bool) {
	spelled := []byte(v.node.Value)
	if json.Valid(spelled) {
		return spelled, true
	}

	var number float64
	if err := v.node.Decode(&number); err != nil {
		return nil, false
	}
	encoded, err := json.Marshal(number)
	return encoded, err == nil
}

func (v Value) marshalMap() ([]byte, error) {
	var object bytes.Buffer
	object.WriteByte('{')
	for i, field := range v.Fields() {
		key, err := json.Marshal(field.Key.node.Value)
		if err != nil {
			return nil, err
		}
		value, err := field.Value.MarshalJSON()
		if err != nil {
			return nil, err
		}

		if i > 0 {
			object.WriteByte(',')
		}
		object.Write(key)
		object.WriteByte(':')
		object.Write(value)
	}
	object.WriteByte('}')
	return object.Bytes(), nil
}
