package flow

import "strings"

// A taint says where a value came from.
type taint uint16

const (
	storePath taint = 1 << iota // it names a credential store
	store                       // it is one's content
	envFilePath
	envFile // a whole .env, which a script may well read its own key from
	environment
	secret    // one variable that is named like a secret
	presented // a store's content, used as a credential is meant to be
	decoded
	fetched
	nameless // fetched from a host that anyone can have, unnamed
	socket
	shellOutput // of an interactive shell
)

// Stand-ins for text that is not known.
const (
	unknown = "\uE000"
	opaque  = "\uE001"         // what was decoded or fetched
	itself  = unknown + "self" // the running script's path
	ownKey  = unknown + "key"  // the user's own public key
)

// A value is what is known of some data.
type value struct {
	text  string
	taint taint
	keys  services // whose well-known keys it holds
	shown services // the same, in a header that is meant for a key
}

func literal(text string) value { return value{text: text, taint: pathTaint(text)} }

var anything = value{text: unknown}

func (v value) is(t taint) bool { return v.taint&t != 0 }

// tainted reports whether anything is known of where the value came from.
func (v value) tainted() bool { return v.taint != 0 || v.keys|v.shown != 0 }

// with adds another value's origins, and keeps its own text.
func (v value) with(other value) value {
	return value{v.text, v.taint | other.taint, v.keys | other.keys, v.shown | other.shown}
}

func (v value) then(separator string, other value) value {
	switch {
	case v.text == "":
		v.text = other.text
	case other.text != "" && len(v.text) < maxText:
		v.text += separator + other.text[:min(len(other.text), maxText)]
	}
	return v.with(other)
}

func joined(values []value, separator string) value {
	if len(values) == 1 {
		return values[0]
	}
	var all value
	var text strings.Builder
	for i, v := range values {
		if all = all.with(v); text.Len() < maxText {
			if i > 0 {
				text.WriteString(separator)
			}
			text.WriteString(v.text[:min(len(v.text), maxText)])
		}
	}
	all.text = text.String()
	return all
}

// changed is the value after some function whose result is not known.
func (v value) changed() value {
	if v.isOpaque() {
		v.text = opaque
	} else {
		v.text = unknown
	}
	return v
}

func (v value) isOpaque() bool { return strings.HasPrefix(strings.TrimLeft(v.text, " \t\n("), opaque) }

func (v value) as(t taint) value {
	v.text, v.taint = opaque, v.taint|t
	return v
}

// narrowed is one item picked from the value.
func (v value) narrowed() value {
	if v.is(envFile) {
		v.taint = v.taint&^envFile | secret
	}
	return v.changed()
}

// asCredential is the value in a place that is meant for a key.
func (v value) asCredential() value {
	if v.is(store) {
		v.taint |= presented
	}
	if v.is(envFile) {
		v.taint |= secret
	}
	v.taint &^= store | envFile
	v.keys, v.shown = v.keys&neverShown, v.shown|v.keys
	return v
}

// isCredentialField reports whether a header or an option is meant for a key.
func isCredentialField(name string) bool {
	switch name = strings.ToLower(name); name {
	case "auth", "cert", "authorization", "proxy-authorization", "private-token":
		return true
	}
	return strings.HasSuffix(name, "-key") && strings.Contains(name, "api") || strings.HasPrefix(name, "x-") && strings.HasSuffix(name, "-token")
}

func hasAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

func startsWithAny(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

// set is for tables of words.
func set(words string) map[string]bool {
	s := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}
