package yamldoc

// mergeKey brings the fields of other mappings into a mapping.
const mergeKey = "<<"

// A Field is one key of a mapping, with its value.
type Field struct {
	Key   Value
	Value Value
}

// Fields returns a mapping's own fields in order, repeated keys included.
func (v Value) Fields() []Field {
	if !v.IsMap() {
		return nil
	}

	fields := make([]Field, v.fieldCount())
	for i := range fields {
		fields[i] = v.fieldAt(i)
	}
	return fields
}

// The library keeps a mapping's keys and values in one list, by turns.
func (v Value) fieldCount() int { return len(v.node.Content) / 2 }

func (v Value) fieldAt(i int) Field {
	return Field{Key: valueOf(v.node.Content[2*i]), Value: valueOf(v.node.Content[2*i+1])}
}

// Field finds a key. The exact spelling wins over one that [SameKey] accepts, a
// later field over an earlier, and either over one merged in with "<<".
func (v Value) Field(key string) Field {
	if !v.IsMap() {
		return Field{}
	}

	var exact, similar, merged Field
	for i := range v.fieldCount() {
		field := v.fieldAt(i)
		name := field.Key.node.Value
		switch {
		case name == key:
			exact = field
		case name == mergeKey:
			if !merged.Key.Exists() {
				merged = firstField(field.Value.Items(), key)
			}
		case SameKey(name, key):
			similar = field
		}
	}

	switch {
	case exact.Key.Exists():
		return exact
	case similar.Key.Exists():
		return similar
	}
	return merged
}

// firstField finds a key in the first of some mappings that has it.
func firstField(mappings []Value, key string) Field {
	for _, mapping := range mappings {
		if field := mapping.Field(key); field.Key.Exists() {
			return field
		}
	}
	return Field{}
}

// Get follows a path of keys through nested mappings.
func (v Value) Get(path ...string) Value {
	for _, key := range path {
		v = v.Field(key).Value
	}
	return v
}

// SameKey compares keys, ignoring ASCII case, hyphens and underscores.
func SameKey(a, b string) bool {
	for {
		a = trimJoiners(a)
		b = trimJoiners(b)
		if a == "" || b == "" {
			return a == b
		}
		if lower(a[0]) != lower(b[0]) {
			return false
		}
		a, b = a[1:], b[1:]
	}
}

// trimJoiners drops the hyphens and underscores at the start of s.
func trimJoiners(s string) string {
	for s != "" && isJoiner(s[0]) {
		s = s[1:]
	}
	return s
}

func isJoiner(c byte) bool { return c == '-' || c == '_' }

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
