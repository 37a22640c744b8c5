package delivery

import (
	"context"
	"sync"

	"github.com/knack/knack/internal/storage/store"
)

// A batchWriter puts the rows of all syncs that are waiting into one transaction,
// because every transaction waits for the disk.
type batchWriter struct {
	writing sync.Mutex // held during a transaction; taken before mu

	mu   sync.Mutex
	open *batch // the batch that new rows join; nil if none is waiting
}

// A batch is the rows of one transaction, and how that transaction ended.
type batch struct {
	rows    []store.Delivery
	written bool
	err     error
}

// join adds a row to the open batch, and returns that batch.
func (w *batchWriter) join(row store.Delivery) *batch {
	w.mu.Lock()
	defer w.mu.Unlock()

	if w.open == nil {
		w.open = &batch{}
	}
	w.open.rows = append(w.open.rows, row)
	return w.open
}

// seal makes later rows start a new batch.
func (w *batchWriter) seal() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open = nil
}

// record stores a sandbox's row, and returns once it is written.
// The first member of a batch to get the write lock writes for all of them.
func (s *Syncer) record(ctx context.Context, row store.Delivery) error {
	b := s.writer.join(row)

	s.writer.writing.Lock()
	defer s.writer.writing.Unlock()
	if b.written {
		return b.err
	}

	s.writer.seal()
	b.written = true
	b.err = s.putRows(context.WithoutCancel(ctx), b.rows)
	return b.err
}

func (s *Syncer) putRows(ctx context.Context, rows []store.Delivery) error {
	db, err := s.store(ctx)
	if err != nil {
		return err
	}
	return db.PutDeliveries(ctx, rows)
}
