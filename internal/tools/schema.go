package tools

import (
	"encoding/json"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Schema is a JSON Schema, in the plain form that every model's API accepts. Tools share their
// schemas, so change one only through [Schema.Describe].
type Schema struct{ *jsonschema.Schema }

// JSON returns the schema encoded.
func (s Schema) JSON() json.RawMessage {
	data, _ := json.Marshal(s) // a schema that was inferred is valid
	return data
}

// schemaOf returns a function that infers the schema of a struct on first need. A field's jsonschema
// tag is its description, and a field without omitempty is required. Each adjustment adds what
// tags cannot say.
func schemaOf[T any](adjustments ...func(properties map[string]*jsonschema.Schema)) func() Schema {
	return sync.OnceValue(func() Schema {
		inferred, err := jsonschema.For[T](nil)
		if err != nil {
			panic(err) // T is one of this package's types, and the tests infer each
		}

		simplify(inferred)
		for _, adjust := range adjustments {
			adjust(inferred.Properties)
		}
		return Schema{Schema: inferred}
	})
}

// simplify drops what some models' APIs refuse: additionalProperties, and the list of types with
// which a slice or a pointer allows null.
func simplify(s *jsonschema.Schema) {
	s.AdditionalProperties = nil
	if len(s.Types) > 0 {
		s.Type = s.Types[len(s.Types)-1]
		s.Types = nil
	}

	if s.Items != nil {
		simplify(s.Items)
	}
	for _, property := range s.Properties {
		simplify(property)
	}
}

// oneOf is the adjustment that limits a property to some words.
func oneOf(property string, words []string) func(map[string]*jsonschema.Schema) {
	return func(properties map[string]*jsonschema.Schema) {
		for _, word := range words {
			properties[property].Enum = append(properties[property].Enum, word)
		}
	}
}

// Describe returns a copy of the schema in which one property has another description.
func (s Schema) Describe(property, description string) Schema {
	copied := s.CloneSchemas()
	copied.Properties[property].Description = description
	return Schema{Schema: copied}
}
