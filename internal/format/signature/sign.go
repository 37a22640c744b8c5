package signature

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

const (
	privateKeyBlock = "PRIVATE KEY"
	makeKeyHint     = "to make one, run: openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out key.pem"
)

// A Key signs skills.
type Key struct {
	private *ecdsa.PrivateKey
	chain   []*x509.Certificate // its own certificate first; nil for a bare key
}

// ParseKey reads a private key in PEM form, as PKCS #8 or SEC 1.
func ParseKey(data []byte) (*Key, error) {
	blocks := blocksOf(data)
	at := slices.IndexFunc(blocks, func(b *pem.Block) bool { return strings.HasSuffix(b.Type, privateKeyBlock) })
	if at < 0 {
		return nil, fault.Hintf(fault.Invalidf("it holds no private key in PEM form"), makeKeyHint)
	}
	block := blocks[at]
	if strings.HasPrefix(block.Type, "ENCRYPTED") || block.Headers["DEK-Info"] != "" {
		return nil, fault.Hintf(fault.Invalidf("the key is encrypted"),
			"have openssl decrypt it: openssl pkey -in FILE | knack sign PATH --key -")
	}

	var parsed crypto.PrivateKey
	var err error
	switch block.Type {
	case privateKeyBlock:
		parsed, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	case "EC " + privateKeyBlock:
		parsed, err = x509.ParseECPrivateKey(block.Bytes)
	}
	private, isECDSA := parsed.(*ecdsa.PrivateKey)
	if err != nil || !isECDSA || !isSupported(private.Curve) {
		return nil, fault.Hintf(fault.Invalidf("the format needs a key that is %s", supportedKeys), makeKeyHint)
	}
	return &Key{private: private}, nil
}

// WithChain returns the key with its certificate and that one's issuers, which PEM files hold in any order.
func (k *Key) WithChain(now time.Time, files ...[]byte) (*Key, error) {
	var all []*x509.Certificate
	for _, file := range files {
		certificates, err := certificatesIn(file)
		if err != nil {
			return nil, err
		}
		all = append(all, certificates...)
	}

	at := slices.IndexFunc(all, func(c *x509.Certificate) bool { return k.private.PublicKey.Equal(c.PublicKey) })
	if at < 0 {
		return nil, fault.Invalidf("none of the certificates is for this key")
	}
	leaf := all[at]
	if !maySign(leaf) {
		return nil, fault.Hintf(fault.Invalidf("the key's certificate is not one for signing"),
			"it needs the key usage digitalSignature, or the extended key usage codeSigning")
	}
	if now.Before(leaf.NotBefore) || now.After(leaf.NotAfter) {
		return nil, fault.Invalidf("the key's certificate is valid only from %s to %s",
			leaf.NotBefore.Format(time.DateOnly), leaf.NotAfter.Format(time.DateOnly))
	}

	chain, err := orderChain(leaf, slices.DeleteFunc(all, leaf.Equal))
	if err != nil {
		return nil, err
	}
	return &Key{private: k.private, chain: chain}, nil
}

func certificatesIn(file []byte) ([]*x509.Certificate, error) {
	var all []*x509.Certificate
	for _, block := range blocksOf(file) {
		if block.Type != certificateBlock {
			continue
		}
		one, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fault.Invalidf("a certificate is damaged: %w", err)
		}
		all = append(all, one)
	}
	if all == nil {
		return nil, fault.Invalidf("a file of the chain holds no certificate in PEM form")
	}
	return all, nil
}

// orderChain returns the chain from a certificate through all the others. It fails if a verifier would find none.
func orderChain(leaf *x509.Certificate, others []*x509.Certificate) ([]*x509.Certificate, error) {
	longest := []*x509.Certificate{leaf}
	s := &signed{leaf: leaf, carried: others}
	for _, chain := range s.chainsTo(others) {
		if len(chain) > len(longest) {
			longest = chain
		}
	}

	for _, other := range others {
		if !slices.ContainsFunc(longest, other.Equal) {
			return nil, fault.Invalidf("no valid chain leads from the key's certificate to that of %s",
				text.Line(other.Subject.String()))
		}
	}
	if len(longest) > maxCertificates {
		return nil, fault.Invalidf("the chain has more than %d certificates", maxCertificates)
	}
	return longest, nil
}

// Sign returns the content of [FileName] for a skill's files. Name is that of its folder.
func (k *Key) Sign(name string, files *tree.Tree) ([]byte, error) {
	found := sumsOf(files)
	s := newStatement(name, found)
	for _, listed := range s.Predicate.Resources {
		if listed.Digest == "" {
			isLink := fault.Invalidf("%s is a link, which a signature cannot cover", text.Line(listed.Name))
			return nil, fault.Hintf(isLink, "replace it with a copy")
		}
	}
	return k.seal(s)
}

// seal signs a statement, and puts it in a bundle.
func (k *Key) seal(s *statement) ([]byte, error) {
	payload, _ := json.Marshal(s) // plain data
	digest := digestFor(k.private.Curve, messageOf(payload))

	// Without a source of randomness the signature is that of RFC 6979, so the same files give the same bytes.
	sig, err := k.private.Sign(nil, digest, hashFor(k.private.Curve))
	if err != nil {
		return nil, fmt.Errorf("cannot sign: %w", err)
	}

	b := bundle{
		MediaType: bundleType,
		Material:  k.material(),
		Envelope:  envelope{Payload: payload, PayloadType: payloadType, Signatures: []signature{{Sig: sig}}},
	}
	data, _ := json.Marshal(b) // plain data
	return append(data, '\n'), nil
}

func (k *Key) material() material {
	m := material{LogEntries: []json.RawMessage{}}
	if k.chain == nil {
		m.Key = &keyHint{Hint: fingerprintOf(&k.private.PublicKey)}
		return m
	}

	m.Chain = &chain{}
	for _, one := range k.chain {
		m.Chain.Certificates = append(m.Chain.Certificates, certificate{RawBytes: one.Raw})
	}
	return m
}

// Signer returns the signer that a lock pins for what the key signs.
func (k *Key) Signer() Signer {
	s := &signed{key: &k.private.PublicKey}
	if k.chain != nil {
		s.leaf = k.chain[0]
		s.carried = k.chain[1:]
	}
	identities := s.identities()
	return identities[len(identities)-1]
}

// IsIn reports whether a file holds the private key.
func (k *Key) IsIn(file []byte) bool {
	if !bytes.Contains(file, []byte(privateKeyBlock)) {
		return false
	}
	other, err := ParseKey(file)
	return err == nil && other.private.Equal(k.private)
}
