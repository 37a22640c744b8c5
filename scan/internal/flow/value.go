package flow

import "strings"

// A taint is a set of origins of a value.
type taint uint16

const (
	storePath    taint = 1 << iota // the path of a credential store, such as ~/.netrc
	storeContent                   // the content of a credential store
	envFilePath                    // the path of a file such as .env
	envFile                        // a whole .env, which a script may well read its own key from
	environment                    // all environment variables
	secret                         // one variable that is named like a secret
	storeLogin                     // a store's content, used to sign in as a credential is meant to be
	decoded                        // the result of decoding, such as from base64
	fetched                        // a response from the network
	anonymous                      // fetched from a host that anyone can have without giving a name
	socket                         // a raw network connection
	shellOutput                    // the output of an interactive shell
)

// Placeholders for text that is not known. They start with private-use characters.
const (
	unknown      = "\uE000"
	opaque       = "\uE001"         // text that was decoded or fetched
	scriptPath   = unknown + "self" // the running script's path
	ownPublicKey = unknown + "key"  // the user's own public key
)

// A value is what is known of some data.
type value struct {
	text      string
	taint     taint
	keys      services // the services whose well-known keys the data holds
	loginKeys services // like keys, for those in a header or option that is meant for a key
}

// unknownValue is data of which nothing is known.
var unknownValue = value{text: unknown}

// literal returns the value of constant text, which may name a credential store.
func literal(text string) value {
	return value{text: text, taint: pathTaint(text)}
}

// has reports whether the value has any of the origins in t.
func (v value) has(t taint) bool {
	return v.taint&t != 0
}

// tainted reports whether anything is known of where the value came from.
func (v value) tainted() bool {
	return v.taint != 0 || v.keys|v.loginKeys != 0
}

// with returns v with the origins of other added. The text stays that of v.
func (v value) with(other value) value {
	v.taint |= other.taint
	v.keys |= other.keys
	v.loginKeys |= other.loginKeys
	return v
}

// concat returns v followed by other. The separator is left out if either text is empty.
func (v value) concat(separator string, other value) value {
	switch {
	case v.text == "":
		v.text = other.text
	case other.text != "" && len(v.text) < maxText:
		v.text += separator + truncate(other.text, maxText)
	}
	return v.with(other)
}

// join is strings.Join for values. The result has the origins of them all.
func join(values []value, separator string) value {
	if len(values) == 1 {
		return values[0]
	}

	var all value
	var text strings.Builder
	for i, v := range values {
		all = all.with(v)
		if text.Len() >= maxText {
			continue
		}
		if i > 0 {
			text.WriteString(separator)
		}
		text.WriteString(truncate(v.text, maxText))
	}
	all.text = text.String()
	return all
}

// anyOf returns a value that stands for any one of values. It keeps only the texts
// that could matter, a line each.
func anyOf(values []value) value {
	var all value
	for _, v := range values {
		if v.isOpaque() || hasAnyPrefix(v.text, "/", "~", "rm ", "curl ", "wget ", "ssh-") {
			all = all.concat("\n", v)
		} else {
			all = all.with(v)
		}
	}
	return all.orUnknown()
}

// orUnknown returns v, with unknown text if it has none.
func (v value) orUnknown() value {
	if v.text == "" {
		v.text = unknown
	}
	return v
}

// transformed returns v after some function whose result is not known. The origins stay.
func (v value) transformed() value {
	if v.isOpaque() {
		v.text = opaque
	} else {
		v.text = unknown
	}
	return v
}

// isOpaque reports whether the value starts with text that was decoded or fetched.
func (v value) isOpaque() bool {
	return strings.HasPrefix(strings.TrimLeft(v.text, " \t\n("), opaque)
}

// asOpaque returns v as text that cannot be read here, with one more origin.
func (v value) asOpaque(origin taint) value {
	v.text = opaque
	v.taint |= origin
	return v
}

// oneItem returns a single item picked from v. An item of a .env file is one
// secret, which is less grave to send than the whole file.
func (v value) oneItem() value {
	if v.has(envFile) {
		v.taint &^= envFile
		v.taint |= secret
	}
	return v.transformed()
}

// asCredential returns v as it counts in a place that is meant for a key, such as
// an Authorization header.
func (v value) asCredential() value {
	if v.has(storeContent) {
		v.taint |= storeLogin
	}
	if v.has(envFile) {
		v.taint |= secret
	}
	v.taint &^= storeContent | envFile

	v.loginKeys |= v.keys
	v.keys &= signingKeys
	return v
}

// isCredentialField reports whether a header or an option is meant for a key.
func isCredentialField(name string) bool {
	name = strings.ToLower(name)
	switch name {
	case "auth", "cert", "authorization", "proxy-authorization", "private-token":
		return true
	}
	if strings.HasSuffix(name, "-key") && strings.Contains(name, "api") {
		return true
	}
	return strings.HasPrefix(name, "x-") && strings.HasSuffix(name, "-token")
}
