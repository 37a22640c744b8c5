package testkit

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"testing"
	"time"
)

// A Key is a fresh ECDSA key, with its forms in PEM.
type Key struct {
	Private, Public string
	// Certificate is set by [Key.Certify].
	Certificate string

	key         *ecdsa.PrivateKey
	certificate *x509.Certificate
}

// NewKey makes a key on a curve.
func NewKey(t testing.TB, curve elliptic.Curve) *Key {
	t.Helper()
	key, err := ecdsa.GenerateKey(curve, rand.Reader)
	Must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	Must(t, err)
	public, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
	Must(t, err)
	return &Key{Private: pemOf("PRIVATE KEY", private), Public: pemOf("PUBLIC KEY", public), key: key}
}

// Certify returns the key with a certificate from an issuer, or for nil from itself.
// With the usage [x509.KeyUsageCertSign] it is an authority's.
func (k Key) Certify(t testing.TB, issuer *Key, subject pkix.Name, usage x509.KeyUsage) *Key {
	t.Helper()
	template := &x509.Certificate{
		Subject:               subject,
		NotBefore:             time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC),
		NotAfter:              time.Now().Add(time.Hour),
		KeyUsage:              usage,
		IsCA:                  usage == x509.KeyUsageCertSign,
		BasicConstraintsValid: true,
	}
	if issuer == nil {
		issuer = &Key{key: k.key, certificate: template}
	}

	der, err := x509.CreateCertificate(rand.Reader, template, issuer.certificate, &k.key.PublicKey, issuer.key)
	Must(t, err)
	k.certificate, err = x509.ParseCertificate(der)
	Must(t, err)
	k.Certificate = pemOf("CERTIFICATE", der)
	return &k
}

func pemOf(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}
