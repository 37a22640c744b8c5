package main

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

type bundle struct {
	VerificationMaterial struct {
		X509CertificateChain struct {
			Certificates []struct{ RawBytes []byte }
		}
	}
	DSSEEnvelope struct {
		Payload     []byte
		PayloadType string
		Signatures  []struct{ Sig []byte }
	}
}

type predicate struct {
	Resources     []struct{ Name, Digest string }
	Serialization struct {
		IgnorePaths []string `json:"ignore_paths"`
	}
}

var hashFlags = map[string]string{"256": "-sha256", "384": "-sha384", "521": "-sha512"}

// askTools takes a bundle apart, and leaves all cryptography to openssl and sha256sum.
func askTools(dir, root, scratch string) (verdict, error) {
	payload, err := unpack(filepath.Join(dir, signatureName), scratch)
	if err != nil {
		return verdict{}, err
	}
	in := func(name string) string { return filepath.Join(scratch, name) }

	described, err := exec.Command("openssl", "x509", "-in", in("leaf"), "-noout", "-text").Output()
	if err != nil {
		return verdict{}, fmt.Errorf("openssl cannot read its certificate: %w", err)
	}
	facts := regexp.MustCompile(`(?s)Not Before: ([^\n]+).*NIST CURVE: P-(\d+)`).FindStringSubmatch(string(described))
	if facts == nil {
		return verdict{}, errors.New("its certificate is not for an ECDSA key")
	}
	start, err := time.Parse("Jan _2 15:04:05 2006 MST", facts[1])
	if err != nil {
		return verdict{}, err
	}

	var v verdict
	v.Signed = passes("x509", "-in", in("leaf"), "-noout", "-pubkey", "-out", in("key")) &&
		passes("dgst", hashFlags[facts[2]], "-verify", in("key"), "-signature", in("sig"), in("message"))
	if !v.Signed {
		return v, nil
	}
	v.Chains = passes("verify", "-no-CApath", "-no-CAstore", "-CAfile", root,
		"-attime", strconv.FormatInt(start.Unix(), 10), "-untrusted", in("chain"), in("leaf"))

	var statement struct{ Predicate predicate }
	if err := json.Unmarshal(payload, &statement); err != nil {
		return verdict{}, err
	}
	v.Changed, v.Missing, err = checkSums(dir, statement.Predicate)
	if err != nil {
		return verdict{}, err
	}
	v.Added, err = unlisted(dir, statement.Predicate)
	v.Passes = v.Chains && v.isIntact()
	return v, err
}

func passes(args ...string) bool { return exec.Command("openssl", args...).Run() == nil }

// unpack writes a bundle's parts as files for openssl, and returns its payload.
func unpack(file, scratch string) ([]byte, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var b bundle
	if err := json.Unmarshal(data, &b); err != nil {
		return nil, err
	}
	certificates := b.VerificationMaterial.X509CertificateChain.Certificates
	e := b.DSSEEnvelope
	if len(certificates) == 0 || len(e.Signatures) == 0 {
		return nil, errors.New("it has no certificate, or no signature")
	}

	var chain [][]byte
	for _, one := range certificates {
		chain = append(chain, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: one.RawBytes}))
	}
	parts := map[string][]byte{
		"leaf":    chain[0],
		"chain":   slices.Concat(chain...),
		"sig":     e.Signatures[0].Sig,
		"message": fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(e.PayloadType), e.PayloadType, len(e.Payload), e.Payload),
	}
	for name, content := range parts {
		if err := os.WriteFile(filepath.Join(scratch, name), content, 0o600); err != nil {
			return nil, err
		}
	}
	return e.Payload, nil
}

func checkSums(dir string, signed predicate) (changed, missing []string, err error) {
	var sums strings.Builder
	for _, file := range signed.Resources {
		fmt.Fprintf(&sums, "%s  %s\n", file.Digest, file.Name)
	}
	cmd := exec.Command("sha256sum", "--check")
	cmd.Dir = dir
	cmd.Env = []string{"LC_ALL=C"}
	cmd.Stdin = strings.NewReader(sums.String())
	out, exitErr := cmd.Output()
	if strings.Count(string(out), "\n") != len(signed.Resources) {
		return nil, nil, errors.Join(errors.New("sha256sum did not answer for every file"), exitErr)
	}

	for line := range strings.Lines(string(out)) {
		if name, ok := strings.CutSuffix(line, ": FAILED\n"); ok {
			changed = append(changed, name)
		}
		if name, ok := strings.CutSuffix(line, ": FAILED open or read\n"); ok {
			missing = append(missing, name)
		}
	}
	slices.Sort(changed)
	slices.Sort(missing)
	return changed, missing, nil
}

// unlisted returns the files that are neither signed nor ignored.
func unlisted(dir string, signed predicate) ([]string, error) {
	expected := append([]string{signatureName}, signed.Serialization.IgnorePaths...)
	for _, file := range signed.Resources {
		expected = append(expected, file.Name)
	}

	var added []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		covers := func(path string) bool { return strings.HasPrefix(name+"/", path+"/") }
		if err == nil && !entry.IsDir() && !slices.ContainsFunc(expected, covers) {
			added = append(added, name)
		}
		return err
	})
	slices.Sort(added)
	return added, err
}
