// Signatures compares knack's verdict on signed skills with that of openssl and sha256sum. It shares no code with
// knack, and exits 1 on any disagreement. docs/signing.md gives the method.
//
//	go run ./bench/signatures KNACK SKILLS_DIR ROOT_PEM
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const signatureName = "skill.oms.sig"

// A verdict is all that one side says of a skill.
type verdict struct {
	Passes  bool
	Signed  bool // by the key of its first certificate
	Chains  bool // to the root
	Changed []string
	Missing []string
	Added   []string
}

func (v verdict) isIntact() bool { return len(v.Changed)+len(v.Missing)+len(v.Added) == 0 }

func (v verdict) kind() string {
	if !v.Signed {
		return "a bad signature"
	}
	root := "another root"
	if v.Chains {
		root = "this root"
	}
	if v.isIntact() {
		return root + ", intact"
	}
	return root + ", altered"
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: go run ./bench/signatures KNACK SKILLS_DIR ROOT_PEM")
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(knack, collection, root string) error {
	signatures, err := filepath.Glob(filepath.Join(collection, "*", signatureName))
	if err != nil || len(signatures) == 0 {
		return fmt.Errorf("no folder in %s has a %s", collection, signatureName)
	}
	scratch, err := os.MkdirTemp("", "knack-signatures-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	kinds := map[string]int{}
	agreed := 0
	for _, signature := range signatures {
		dir := filepath.Dir(signature)
		want, err := askTools(dir, root, scratch)
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
		got, err := askKnack(knack, dir, root, scratch)
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}

		kinds[want.kind()]++
		if fmt.Sprintf("%#v", got) == fmt.Sprintf("%#v", want) {
			agreed++
		} else {
			fmt.Printf("%s\n  tools: %+v\n  knack: %+v\n", dir, want, got)
		}
	}

	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		fmt.Printf("%5d  %s\n", kinds[kind], kind)
	}
	fmt.Printf("knack agrees on %d of %d\n", agreed, len(signatures))
	if agreed < len(signatures) {
		return errors.New("the verdicts differ")
	}
	return nil
}

func askKnack(knack, dir, root, home string) (verdict, error) {
	cmd := exec.Command(knack, "verify", dir, "--signer", root, "--json")
	cmd.Env = []string{"HOME=" + home}
	out, exitErr := cmd.Output()

	var outcomes []struct {
		Signature struct {
			Signer                  string
			Confirmed               bool
			Changed, Missing, Added []string
		}
	}
	if err := json.Unmarshal(out, &outcomes); err != nil || len(outcomes) != 1 {
		return verdict{}, errors.Join(errors.New("knack gave no verdict"), exitErr)
	}

	check := outcomes[0].Signature
	return verdict{
		Passes:  exitErr == nil,
		Signed:  check.Signer != "",
		Chains:  check.Confirmed,
		Changed: check.Changed,
		Missing: check.Missing,
		Added:   check.Added,
	}, nil
}
