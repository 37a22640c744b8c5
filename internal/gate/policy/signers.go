package policy

import (
	"fmt"

	"github.com/knack/knack/internal/format/signature"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
)

// CheckSignature returns a [*Violation] unless a signature satisfies each policy that has signers for an address.
func (s Set) CheckSignature(a Address, check *signature.Check) error {
	for _, required := range s.RequiredSigners(a) {
		signers, err := readSigners(required.PEMs)
		if err == nil {
			err = check.Require(signers)
		}
		if err != nil {
			return required.Violation(err.Error())
		}
	}
	return nil
}

func readSigners(files []string) (*signature.Signers, error) {
	var signers signature.Signers
	for _, file := range files {
		data, err := disk.ReadFile(file, signature.MaxPEMBytes)
		if err == nil {
			err = signers.Add(data)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot use the signer %s: %w", text.Line(file), disk.Cause(err))
		}
	}
	return &signers, nil
}
