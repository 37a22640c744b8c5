package gateway

import (
	"net"
	"sync"

	"golang.org/x/time/rate"

	"github.com/knack/knack/internal/storage/lru"
)

const (
	wrongTokenBurst      = 20
	wrongTokensPerSecond = 1
	maxLimitedAddresses  = 10_000
)

// A limiter counts wrong tokens by IP address. A right token is never turned away, since behind
// a proxy every caller has the same address.
type limiter struct {
	mu      sync.Mutex
	buckets *lru.Cache[string, *rate.Limiter]
}

func newLimiter() *limiter {
	return &limiter{buckets: lru.New[string, *rate.Limiter](maxLimitedAddresses)}
}

// Spent reports whether a remote address must wait before it tries another token.
func (l *limiter) Spent(remote string) bool { return l.bucket(remote).Tokens() < 1 }

// Count records a wrong token from a remote address.
func (l *limiter) Count(remote string) { l.bucket(remote).Allow() }

func (l *limiter) bucket(remote string) *rate.Limiter {
	address, _, _ := net.SplitHostPort(remote)

	l.mu.Lock()
	defer l.mu.Unlock()
	bucket, ok := l.buckets.Get(address)
	if !ok {
		bucket = rate.NewLimiter(wrongTokensPerSecond, wrongTokenBurst)
		l.buckets.Put(address, bucket, 1)
	}
	return bucket
}
