package signature

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"slices"
	"strings"

	"github.com/knack/knack/internal/text"
)

// A Signer identifies who has signed, in a way that lasts from one version of a skill to the next. Locks store it.
//
// For a bare key it is "sha256:" and the key's fingerprint. With certificates it has the fingerprint of the key at the
// top of the chain, and then a space and whom that chain vouches for: the organisation of the signing certificate, as
// in "O=Acme", or else its whole subject and its other names. So a publisher can replace its signing certificate,
// while another customer of the same authority is another signer.
type Signer string

const fingerprintPrefix = "sha256:"

// Fingerprint returns the signer without whom its key vouches for.
func (s Signer) Fingerprint() string {
	key, _, _ := strings.Cut(string(s), " ")
	return key
}

// Short returns the signer with only the start of its fingerprint.
func (s Signer) Short() string {
	const shown = len(fingerprintPrefix) + 12
	key, name, _ := strings.Cut(string(s), " ")
	return text.Line(strings.TrimSpace(key[:min(len(key), shown)] + " " + name))
}

// identities returns each signer that the signature is proven to be by, from its own key to the top of its chain.
func (s *signed) identities() []Signer {
	all := []Signer{Signer(fingerprintPrefix + fingerprintOf(s.key))}
	if s.leaf == nil {
		return all
	}

	chains := s.chainsTo(s.carried)
	slices.SortStableFunc(chains, func(a, b []*x509.Certificate) int { return len(a) - len(b) })
	for _, chain := range chains {
		top := chain[len(chain)-1]
		if len(chain) > 1 {
			all = append(all, Signer(fingerprintPrefix+fingerprintOf(top.PublicKey)+" "+holderOf(s.leaf)))
		}
	}
	return all
}

// chainsTo returns the valid chains from the signing certificate to any of some others.
//
// Nothing says when a signature was made. So like the format's own program, this judges the chain as of the moment
// at which the signing certificate became valid.
func (s *signed) chainsTo(roots []*x509.Certificate) [][]*x509.Certificate {
	if s.leaf == nil {
		return nil
	}
	chains, _ := s.leaf.Verify(x509.VerifyOptions{ // an error says that there is none
		Roots:         poolOf(roots),
		Intermediates: poolOf(s.carried),
		CurrentTime:   s.leaf.NotBefore,
		KeyUsages:     []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
	})
	return chains
}

// poolOf never returns nil, which would stand for the system's roots.
func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, one := range certificates {
		pool.AddCert(one)
	}
	return pool
}

// holderOf returns the part of a signing certificate that stays the same when it is replaced.
func holderOf(leaf *x509.Certificate) string {
	if len(leaf.Subject.Organization) > 0 {
		return text.Line(pkix.Name{Organization: leaf.Subject.Organization}.String())
	}

	names := slices.Concat([]string{leaf.Subject.String()}, leaf.EmailAddresses, leaf.DNSNames)
	for _, uri := range leaf.URIs {
		names = append(names, uri.String())
	}
	holder := strings.TrimSpace(strings.Join(names, " "))
	if holder == "" {
		return "key=" + fingerprintOf(leaf.PublicKey)
	}
	return text.Line(holder)
}

// maySign reports whether a certificate's issuer has allowed it to sign, by the rule of the format's own program.
func maySign(leaf *x509.Certificate) bool {
	return leaf.KeyUsage&x509.KeyUsageDigitalSignature != 0 ||
		slices.Contains(leaf.ExtKeyUsage, x509.ExtKeyUsageCodeSigning)
}
