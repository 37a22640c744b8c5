package origin

import (
	"encoding/json"
	"path/filepath"

	"github.com/knack/knack/internal/storage/disk"
)

type receipt struct {
	Version int `json:"version"`
	*Record
}

// ReceiptDir returns the folder of a shelf's receipts.
func ReceiptDir(shelf string) string { return filepath.Join(shelf, StateDir, "receipts") }

// ReceiptPath returns where a skill's receipt lies. The name is a slug.
func ReceiptPath(shelf, name string) string { return filepath.Join(ReceiptDir(shelf), name+".json") }

// ReadReceipt returns a skill's receipt, or nil if there is none. A damaged receipt still says that the
// skill is a third party's, and so reads as a record with no source.
func ReadReceipt(shelf, name string) (*Record, error) {
	path := ReceiptPath(shelf, name)
	data, err := disk.ReadFile(path, maxRecordBytes)
	if disk.IsAbsent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	file := receipt{Record: &Record{}}
	err = json.Unmarshal(data, &file)
	if file.Version > LatestVersion { // before err, since a newer file may have fields of other types
		return nil, newerVersionError(path)
	}
	if err != nil {
		return &Record{}, nil //nolint:nilerr // see above
	}
	return file.Record, nil
}

// WriteReceipt stores a record durably, or removes the receipt if it is nil.
func WriteReceipt(shelf, name, scratch string, r *Record) error {
	path := ReceiptPath(shelf, name)
	if r == nil {
		return removeRecordFile(path)
	}
	return writeRecordFile(path, scratch, receipt{Version: r.Version(), Record: r})
}

// ReceiptNames returns the names of the skills in a shelf that have a receipt.
func ReceiptNames(shelf string) []string { return recordNames(ReceiptDir(shelf)) }
