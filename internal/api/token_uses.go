package api

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/knack/knack/internal/storage/store"
)

const (
	// tokenUsePause is how often a gateway looks for uses to write.
	tokenUsePause = 5 * time.Second
	// tokenUseGap is the least time between two writes for one token.
	tokenUseGap = time.Minute
)

// A tokenUse is what this process knows of one token's use. Its times are Unix seconds.
type tokenUse struct {
	last atomic.Int64

	// Only the goroutine of RecordTokenUses touches these.
	stored   int64 // the last use that the database has
	storedAt time.Time
}

// NoteUse remembers that a caller's token is being used now. It writes nothing to the database.
func (s *Service) NoteUse(caller Caller) {
	if caller.tokenHash == "" {
		return
	}
	entry, found := s.tokenUses.Load(caller.tokenHash)
	if !found {
		entry, _ = s.tokenUses.LoadOrStore(caller.tokenHash, &tokenUse{})
	}

	use, _ := entry.(*tokenUse)
	now := time.Now().Unix()
	if use.last.Load() < now {
		use.last.Store(now)
	}
}

// RecordTokenUses writes what [Service.NoteUse] has gathered, from time to time and once more when ctx ends.
// It calls report when writes start to fail.
func (s *Service) RecordTokenUses(ctx context.Context, report func(error)) {
	ticker := time.NewTicker(tokenUsePause)
	defer ticker.Stop()

	wasFailing := false
	for gap := tokenUseGap; gap > 0; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			gap = 0
		}

		err := s.writeTokenUses(context.WithoutCancel(ctx), gap)
		if err != nil && !wasFailing {
			report(err)
		}
		wasFailing = err != nil
	}
}

// writeTokenUses stores the new uses of the tokens that have had no write for a while.
func (s *Service) writeTokenUses(ctx context.Context, gap time.Duration) error {
	due := map[string]time.Time{}
	entries := map[string]*tokenUse{}
	for key, entry := range s.tokenUses.Range {
		hash, _ := key.(string)
		use, _ := entry.(*tokenUse)
		last := use.last.Load()
		if last > use.stored && time.Since(use.storedAt) >= gap {
			due[hash] = time.Unix(last, 0)
			entries[hash] = use
		}
	}
	if len(due) == 0 {
		return nil
	}

	db, err := s.App.Loads.Store(ctx)
	if err != nil {
		return err
	}
	if err := db.PutTokenUses(ctx, due); err != nil {
		return err
	}
	for hash, use := range entries {
		use.stored = due[hash].Unix()
		use.storedAt = time.Now()
	}
	return nil
}

// addLastUses gives each token the later of its stored use and the one that this process knows of. A failure
// is only a warning, since a token must be found to be revoked.
func (c *Call) addLastUses(ctx context.Context, tokens []store.Token) {
	var stored map[string]time.Time
	db, err := c.App.Loads.Peek(ctx)
	if err == nil {
		stored, err = db.TokenUses(ctx)
	}
	if err != nil {
		c.warn("the tokens may have been used later than this says: %v", err)
	}

	for i, token := range tokens {
		tokens[i].LastUsed = stored[token.Hash]

		entry, _ := c.tokenUses.Load(token.Hash)
		use, isUsedHere := entry.(*tokenUse)
		if isUsedHere && use.last.Load() > max(tokens[i].LastUsed.Unix(), 0) {
			tokens[i].LastUsed = time.Unix(use.last.Load(), 0).UTC()
		}
	}
}
