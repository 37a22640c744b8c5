package signature

import (
	"bytes"
	"crypto/elliptic"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

var sample = testkit.Files{"SKILL.md": "Steps.", "a.md": "A", "a/b.md": "B"}

func read(t *testing.T, dir string) *tree.Tree {
	t.Helper()
	files, _, err := tree.Read(dir, skill.DefaultLimits())
	testkit.Must(t, err)
	return files
}

func keyOf(t *testing.T, made *testkit.Key, issuers ...*testkit.Key) *Key {
	t.Helper()
	key, err := ParseKey([]byte(made.Private))
	testkit.Must(t, err)
	if made.Certificate == "" {
		return key
	}

	chain := made.Certificate
	for _, issuer := range issuers {
		chain = issuer.Certificate + chain
	}
	key, err = key.WithChain(time.Now(), []byte(chain))
	testkit.Must(t, err)
	return key
}

func signSample(t *testing.T, key *Key) []byte {
	t.Helper()
	data, err := key.Sign("sample", read(t, testkit.Dir(t, sample)))
	testkit.Must(t, err)
	return data
}

func sampleWith(t *testing.T, signature []byte) string {
	t.Helper()
	dir := testkit.Dir(t, sample)
	testkit.Write(t, dir, testkit.Files{FileName: string(signature)})
	return dir
}

func checkOf(t *testing.T, dir string) *Check {
	t.Helper()
	check, err := OfFolder(dir)
	testkit.Must(t, err)
	return check
}

func signersOf(t *testing.T, given string) *Signers {
	t.Helper()
	var signers Signers
	testkit.Must(t, signers.Add([]byte(given)))
	return &signers
}

func rewritten(t *testing.T, data []byte, change func(*bundle)) []byte {
	t.Helper()
	var b bundle
	testkit.Must(t, json.Unmarshal(data, &b))
	change(&b)
	data, err := json.Marshal(b)
	testkit.Must(t, err)
	return data
}

func authority(t *testing.T, issuer *testkit.Key, name string) *testkit.Key {
	return testkit.NewKey(t, elliptic.P256()).Certify(t, issuer, pkix.Name{CommonName: name}, x509.KeyUsageCertSign)
}

func publisher(t *testing.T, issuer *testkit.Key, organisation string) *testkit.Key {
	subject := pkix.Name{Organization: []string{organisation}}
	return testkit.NewKey(t, elliptic.P256()).Certify(t, issuer, subject, x509.KeyUsageDigitalSignature)
}

func TestABareKeySignsOnEachCurve(t *testing.T) {
	for _, curve := range supportedCurves() {
		made := testkit.NewKey(t, curve)
		key := keyOf(t, made)
		data := signSample(t, key)
		if !bytes.Equal(data, signSample(t, key)) {
			t.Error("the same files gave another signature")
		}

		check := checkOf(t, sampleWith(t, data))
		asSavedOnWindows := "\ufeff" + strings.ReplaceAll(made.Public, "\n", "\r\n")
		testkit.Must(t, check.Require(signersOf(t, asSavedOnWindows)))
		testkit.Must(t, check.Require(signersOf(t, string(key.Signer()))))
		if fault.KindOf(check.Require(signersOf(t, testkit.NewKey(t, curve).Public))) != fault.Blocked {
			t.Error("another key passes")
		}
	}
}

func TestFilesAreListedByPathSegment(t *testing.T) {
	var names []string
	for _, listed := range newStatement("sample", sumsOf(read(t, testkit.Dir(t, sample)))).Predicate.Resources {
		names = append(names, listed.Name)
	}
	if !slices.Equal(names, []string{"SKILL.md", "a/b.md", "a.md"}) {
		t.Error(names)
	}
}

func TestEveryDifferenceIsNamed(t *testing.T) {
	dir := sampleWith(t, signSample(t, keyOf(t, testkit.NewKey(t, elliptic.P256()))))
	testkit.Must(t, os.Remove(filepath.Join(dir, "a.md")))
	testkit.Write(t, dir, testkit.Files{
		"SKILL.md": "Other steps.", "__pycache__/x.pyc": "", "a/.gitignore": "", ".github/x.md": "", ".git/HEAD": "",
	})

	check := checkOf(t, dir)
	got := [][]string{check.Changed, check.Missing, check.Added, check.Ignored}
	want := [][]string{{"SKILL.md"}, {"a.md"}, {"__pycache__/x.pyc", "a/.gitignore"}, {".github/x.md"}}
	if check.State != Altered || !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("%s: %q", check.State, got)
	}
}

func TestASignatureHidesNoFile(t *testing.T) {
	s := newStatement("sample", sums{"a.md": sumsOf(read(t, testkit.Dir(t, sample)))["a.md"]})
	s.Predicate.Serialization.IgnorePaths = []string{"a", "SKILL.md"}
	data, err := keyOf(t, testkit.NewKey(t, elliptic.P256())).seal(s)
	testkit.Must(t, err)

	check := OfTree(read(t, sampleWith(t, data)))
	if !slices.Equal(check.Ignored, []string{"a/b.md"}) || !slices.Equal(check.Added, []string{"SKILL.md"}) {
		t.Errorf("%+v", check)
	}
}

func TestBadBundlesHaveNoSigner(t *testing.T) {
	good := signSample(t, keyOf(t, testkit.NewKey(t, elliptic.P256())))
	root := authority(t, nil, "Root")
	certified := keyOf(t, publisher(t, root, "Acme"), root)
	otherKey := fingerprintOf(certified.private.Public())
	with := func(change func(*bundle)) []byte { return rewritten(t, good, change) }

	tests := map[string]struct {
		data []byte
		want State
	}{
		"empty":         {nil, Invalid},
		"cut short":     {good[:len(good)/2], Invalid},
		"other payload": {with(func(b *bundle) { b.Envelope.Payload = append(b.Envelope.Payload, ' ') }), Invalid},
		"no signature":  {with(func(b *bundle) { b.Envelope.Signatures = nil }), Invalid},
		"other key":     {with(func(b *bundle) { b.Material.Key.Hint = otherKey }), Invalid},
		"other chain":   {with(func(b *bundle) { b.Material = certified.material() }), Invalid},
		"keyless":       {with(func(b *bundle) { b.Material = material{Keyless: &certificate{}} }), Unsupported},
	}
	for name, test := range tests {
		if check := checkOf(t, sampleWith(t, test.data)); check.State != test.want || check.Signer != "" {
			t.Errorf("%s: %+v", name, check)
		}
	}
}

func TestASignerIsAnOrganisationUnderARoot(t *testing.T) {
	root := authority(t, nil, "Root")
	middle := authority(t, root, "Middle")
	checkBy := func(key *Key) *Check { return checkOf(t, sampleWith(t, signSample(t, key))) }

	first := checkBy(keyOf(t, publisher(t, middle, "Acme"), middle, root))
	testkit.Must(t, first.Require(signersOf(t, root.Certificate)))
	if !checkBy(keyOf(t, publisher(t, middle, "Acme"), middle, root)).IsBy(first.Signer) {
		t.Error("a renewed certificate is another signer")
	}
	if checkBy(keyOf(t, publisher(t, middle, "Other"), middle, root)).IsBy(first.Signer) {
		t.Error("another customer of the authority is the same signer")
	}

	// This chain has the same names, and carries the real certificates too.
	lookalike := authority(t, nil, "Middle")
	key := keyOf(t, publisher(t, lookalike, "Acme"), lookalike)
	key.chain = append(key.chain, first.signed.carried...)
	forged := checkBy(key)
	if forged.IsBy(first.Signer) || forged.Require(signersOf(t, root.Certificate)) == nil {
		t.Error("a chain that does not lead to the root passes")
	}
}

func TestUnusableKeysAreRefused(t *testing.T) {
	made := testkit.NewKey(t, elliptic.P256())
	root := authority(t, nil, "Root")
	_, publicKey := ParseKey([]byte(made.Public))
	_, weakCurve := ParseKey([]byte(testkit.NewKey(t, elliptic.P224()).Private))
	_, othersCertificate := keyOf(t, made).WithChain(time.Now(), []byte(root.Certificate))
	certified := made.Certify(t, root, pkix.Name{CommonName: "Me"}, x509.KeyUsageDigitalSignature)
	_, expired := keyOf(t, made).WithChain(time.Now().AddDate(1, 0, 0), []byte(certified.Certificate))

	for name, err := range map[string]error{
		"a public key to sign with": publicKey,
		"a weak curve":              weakCurve,
		"another key's certificate": othersCertificate,
		"an expired certificate":    expired,
		"a private key as a signer": new(Signers).Add([]byte(made.Private)),
		"a short fingerprint":       new(Signers).Add([]byte("sha256:0123")),
		"no PEM":                    new(Signers).Add([]byte("hello")),
	} {
		if fault.KindOf(err) != fault.Invalid {
			t.Errorf("%s: %v", name, err)
		}
	}
}
