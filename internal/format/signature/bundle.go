// Package signature reads, checks and writes skill.oms.sig, which has the format of OpenSSF Model Signing: a Sigstore
// bundle whose DSSE envelope holds an in-toto statement with the SHA-256 of each file.
//
// A bundle brings its own certificates, and anyone can make a certificate with any name. So a good signature shows
// only that the holder of some key signed these files. Whose key that is, the caller learns from [Signers] that it
// got elsewhere, or from the [Signer] of an earlier version.
package signature

import (
	"crypto/ecdsa"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/knack/knack/internal/text"
)

// FileName is the signature's name, at the top of a skill's folder.
const FileName = "skill.oms.sig"

const (
	bundleType  = "application/vnd.dev.sigstore.bundle.v0.3+json"
	payloadType = "application/vnd.in-toto+json"

	maxBundleBytes  = 32 << 20
	maxCertificates = 10
)

// errUnsupported marks a signature that may be good, but is of a kind that this package cannot check.
var errUnsupported = errors.New("knack cannot check")

type bundle struct {
	MediaType string   `json:"mediaType"`
	Material  material `json:"verificationMaterial"`
	Envelope  envelope `json:"dsseEnvelope"`
}

// An envelope is DSSE's wrapping of a payload and its signature.
type envelope struct {
	Payload     []byte      `json:"payload"`
	PayloadType string      `json:"payloadType"`
	Signatures  []signature `json:"signatures"`
}

type signature struct {
	Sig   []byte `json:"sig"`
	KeyID string `json:"keyid"`
}

// messageOf returns the bytes that are signed for a payload, which DSSE calls its pre-authentication encoding.
func messageOf(payload []byte) []byte {
	return fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(payloadType), payloadType, len(payload), payload)
}

// A material says which key has signed. It is not signed itself. One of its first three fields is set.
type material struct {
	Chain   *chain       `json:"x509CertificateChain,omitempty"`
	Key     *keyHint     `json:"publicKey,omitempty"`
	Keyless *certificate `json:"certificate,omitempty"`

	LogEntries []json.RawMessage `json:"tlogEntries"`
}

type chain struct {
	Certificates []certificate `json:"certificates"` // the signing one first
}

type certificate struct {
	RawBytes []byte `json:"rawBytes"`
}

type keyHint struct {
	Hint string `json:"hint"` // as fingerprintOf gives it
}

// A signed is a statement whose signature has been verified with key.
type signed struct {
	statement *statement
	key       *ecdsa.PublicKey
	// leaf is the key's certificate, or nil. carried are the bundle's other certificates, which may be unrelated.
	leaf    *x509.Certificate
	carried []*x509.Certificate
}

// open verifies a bundle with the key that the bundle itself names.
func open(data []byte) (*signed, error) {
	b, err := decodeBundle(data)
	if err != nil {
		return nil, err
	}
	sig := b.Envelope.Signatures[0].Sig
	message := messageOf(b.Envelope.Payload)

	s := &signed{}
	switch {
	case b.Material.Chain != nil:
		err = s.readChain(b.Material.Chain.Certificates)
	case b.Material.Key != nil && b.Material.Key.Hint != "":
		s.key = recoverKey(message, sig, b.Material.Key.Hint)
	case b.Material.Key != nil:
		err = fmt.Errorf("%w the older kind that does not name its key", errUnsupported)
	case b.Material.Keyless != nil:
		err = fmt.Errorf("%w Sigstore's keyless signatures", errUnsupported)
	default:
		err = errors.New("it names neither a key nor a certificate")
	}
	if err != nil {
		return nil, err
	}
	if s.key == nil || !ecdsa.VerifyASN1(s.key, digestFor(s.key.Curve, message), sig) {
		return nil, errors.New("its list of files was not signed by the key that it names")
	}

	s.statement, err = decodeStatement(b.Envelope.Payload)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func decodeBundle(data []byte) (*bundle, error) {
	if len(data) > maxBundleBytes {
		return nil, fmt.Errorf("it is larger than %s", text.Size(maxBundleBytes))
	}
	decoded, err := text.Decode(data)
	if err != nil {
		return nil, errors.New("it is not text")
	}
	var b bundle
	if err := json.Unmarshal([]byte(decoded), &b); err != nil {
		return nil, fmt.Errorf("it is not a Sigstore bundle: %w", err)
	}

	switch {
	case b.MediaType == "":
		return nil, errors.New("it is not a Sigstore bundle")
	case b.MediaType != bundleType:
		return nil, fmt.Errorf("%w a bundle of the type %.80q", errUnsupported, b.MediaType)
	case b.Envelope.PayloadType != payloadType:
		return nil, errors.New("it holds no in-toto statement")
	case len(b.Envelope.Signatures) != 1:
		return nil, fmt.Errorf("it has %d signatures, where a bundle has one", len(b.Envelope.Signatures))
	}
	return &b, nil
}

func (s *signed) readChain(certificates []certificate) error {
	if len(certificates) == 0 || len(certificates) > maxCertificates {
		return fmt.Errorf("it has %d certificates, and not 1 to %d", len(certificates), maxCertificates)
	}

	var parsed []*x509.Certificate
	for i, raw := range certificates {
		one, err := x509.ParseCertificate(raw.RawBytes)
		if err != nil {
			return fmt.Errorf("its certificate %d is damaged: %w", i+1, err)
		}
		parsed = append(parsed, one)
	}
	s.leaf = parsed[0]
	s.carried = parsed[1:]

	key, isECDSA := s.leaf.PublicKey.(*ecdsa.PublicKey)
	if !isECDSA || !isSupported(key.Curve) {
		return fmt.Errorf("%w a key that is not %s", errUnsupported, supportedKeys)
	}
	if !maySign(s.leaf) {
		return errors.New("its certificate is not one for signing")
	}
	s.key = key
	return nil
}
