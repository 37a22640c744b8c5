package console

import "github.com/knack/knack/internal/install"

// despite adds to the words on a button that it is also a yes to a signature that does not hold.
func despite(verb string, hasBadSignature bool) string {
	if hasBadSignature {
		return verb + " despite the signature"
	}
	return verb
}

// factsOfSignature returns what a yes to a skill accepts of its signature.
func factsOfSignature(s install.Signing) []fact {
	var facts []fact
	if s.SignatureNeedsYes {
		facts = append(facts, fact{Label: "Signature", Value: s.Signature.Err().Error()})
	}
	if s.NewSigner != "" {
		facts = append(facts, fact{Label: "New signer", Value: s.NewSigner + ": " + s.SignerChange()})
	}
	return facts
}
