package signature

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/sha256"
	_ "crypto/sha512" // for crypto.SHA384 and crypto.SHA512
	"crypto/x509"
	"encoding/asn1"
	"encoding/hex"
	"encoding/pem"
	"math/big"
	"slices"
)

const supportedKeys = "ECDSA on P-256, P-384 or P-521"

func supportedCurves() []elliptic.Curve {
	return []elliptic.Curve{elliptic.P256(), elliptic.P384(), elliptic.P521()}
}

func isSupported(curve elliptic.Curve) bool { return slices.Contains(supportedCurves(), curve) }

// hashFor returns the hash function that the format pairs with a curve.
func hashFor(curve elliptic.Curve) crypto.Hash {
	switch curve {
	case elliptic.P256():
		return crypto.SHA256
	case elliptic.P384():
		return crypto.SHA384
	}
	return crypto.SHA512
}

func digestFor(curve elliptic.Curve, message []byte) []byte {
	hash := hashFor(curve).New()
	hash.Write(message)
	return hash.Sum(nil)
}

// fingerprintOf returns the SHA-256 of a public key's PEM form in hex, which is how the format names a key.
// It returns "" for a key that has no such form.
func fingerprintOf(key crypto.PublicKey) string {
	der, err := x509.MarshalPKIXPublicKey(key)
	if err != nil {
		return ""
	}
	sum := sha256.Sum256(pem.EncodeToMemory(&pem.Block{Type: publicKeyBlock, Bytes: der}))
	return hex.EncodeToString(sum[:])
}

// recoverKey returns the key with a fingerprint, if that key can have made a signature, and otherwise nil.
//
// A bundle without certificates has only its key's fingerprint, which anyone could copy into another bundle. But an
// ECDSA signature fits just two keys of a curve, which follow from the signature and the message (SEC 1, section
// 4.1.6). This only finds the key. The caller still verifies the signature with it.
func recoverKey(message, sig []byte, fingerprint string) *ecdsa.PublicKey {
	var numbers struct{ R, S *big.Int }
	if _, err := asn1.Unmarshal(sig, &numbers); err != nil {
		return nil
	}

	for _, curve := range supportedCurves() {
		hash := new(big.Int).SetBytes(digestFor(curve, message))
		for _, key := range keysThatFit(curve, hash, numbers.R, numbers.S) {
			if fingerprintOf(key) == fingerprint {
				return key
			}
		}
	}
	return nil
}

// keysThatFit returns (s·R − hash·G) / r for each of the two points R whose x is r.
//
//nolint:staticcheck // only the deprecated methods add points, and every number here is public
func keysThatFit(curve elliptic.Curve, hash, r, s *big.Int) []*ecdsa.PublicKey {
	order := curve.Params().N
	if r.Sign() <= 0 || s.Sign() <= 0 || r.Cmp(order) >= 0 || s.Cmp(order) >= 0 {
		return nil
	}
	inverse := new(big.Int).ModInverse(r, order)
	overR := func(n *big.Int) []byte {
		product := new(big.Int).Mul(n, inverse)
		return product.Mod(product, order).Bytes()
	}
	baseX, baseY := curve.ScalarBaseMult(overR(new(big.Int).Neg(hash)))

	// A compressed point is its x, after a byte that says whether its y is even or odd.
	const even, odd = 2, 3
	compressed := make([]byte, 1+(curve.Params().BitSize+7)/8)
	r.FillBytes(compressed[1:])

	var keys []*ecdsa.PublicKey
	for _, parity := range []byte{even, odd} {
		compressed[0] = parity
		x, y := elliptic.UnmarshalCompressed(curve, compressed)
		if x == nil {
			return nil
		}
		x, y = curve.ScalarMult(x, y, overR(s))
		x, y = curve.Add(x, y, baseX, baseY)
		if curve.IsOnCurve(x, y) {
			keys = append(keys, &ecdsa.PublicKey{Curve: curve, X: x, Y: y})
		}
	}
	return keys
}
