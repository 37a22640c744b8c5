package signature

import (
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

const (
	publicKeyBlock   = "PUBLIC KEY"
	certificateBlock = "CERTIFICATE"
)

// Signers are those whose signature someone asks for. Any one of them will do.
type Signers struct {
	roots []*x509.Certificate
	// named are keys. One without a holder stands for every holder below that key.
	named []Signer
}

// MaxPEMBytes bounds a file of keys or certificates.
const MaxPEMBytes = 4 << 20

// IsNamed reports whether a word is meant as a [Signer], and not as the name of a file.
func IsNamed(word string) bool { return strings.HasPrefix(word, fingerprintPrefix) }

// Add reads public keys and certificates in PEM form, or one [Signer] as a lock has it.
func (s *Signers) Add(data []byte) error {
	decoded, _ := text.Decode(data) // what does not decode holds no PEM block either
	if named := strings.TrimSpace(decoded); IsNamed(named) {
		if _, err := skill.ParseDigest(Signer(named).Fingerprint()); err != nil {
			return fault.Invalidf("a signer starts with sha256: and all 64 digits of its key's fingerprint")
		}
		s.named = append(s.named, Signer(named))
		return nil
	}

	before := len(s.roots) + len(s.named)
	for _, block := range blocksOf(data) {
		if err := s.addBlock(block); err != nil {
			return err
		}
	}
	if len(s.roots)+len(s.named) == before {
		return fault.Invalidf("it holds no public key or certificate in PEM form")
	}
	return nil
}

func (s *Signers) addBlock(block *pem.Block) error {
	switch {
	case block.Type == certificateBlock:
		root, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return fault.Invalidf("a certificate in it is damaged: %w", err)
		}
		s.roots = append(s.roots, root)
	case block.Type == publicKeyBlock:
		key, err := x509.ParsePKIXPublicKey(block.Bytes)
		if err != nil {
			return fault.Invalidf("a public key in it is damaged: %w", err)
		}
		s.named = append(s.named, Signer(fingerprintPrefix+fingerprintOf(key)))
	case strings.HasSuffix(block.Type, privateKeyBlock):
		return fault.Hintf(fault.Invalidf("it holds a private key"),
			"give the public key, which 'openssl pkey -pubout -in FILE' prints")
	}
	return nil
}

// include reports whether one of the signers has made a signature, which has the given identities.
func (s *Signers) include(sig *signed, identities []Signer) bool {
	for _, identity := range identities {
		if slices.Contains(s.named, identity) || slices.Contains(s.named, Signer(identity.Fingerprint())) {
			return true
		}
	}

	isOfSigningKey := func(root *x509.Certificate) bool { return sig.key.Equal(root.PublicKey) }
	return slices.ContainsFunc(s.roots, isOfSigningKey) || len(sig.chainsTo(s.roots)) > 0
}

// blocksOf returns the PEM blocks of a file, however an editor has saved it.
func blocksOf(data []byte) []*pem.Block {
	decoded, _ := text.Decode(data) // what does not decode holds no block
	var blocks []*pem.Block
	for block, rest := pem.Decode([]byte(decoded)); block != nil; block, rest = pem.Decode(rest) {
		blocks = append(blocks, block)
	}
	return blocks
}
