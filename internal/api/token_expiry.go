package api

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/knack/knack/internal/text/fault"
)

// ErrExpired is the error for a token whose time is over.
var ErrExpired = Errorf(http.StatusUnauthorized, "the token has expired; an admin can create another")

// HasExpired reports whether the caller's token has expired since the caller was identified.
func (c Caller) HasExpired() bool { return !c.Expires.IsZero() && !time.Now().Before(c.Expires) }

const (
	lifetimeDay     = 24 * time.Hour
	longestLifetime = 100 * 365 * lifetimeDay
)

var lifetimeUnits = map[string]time.Duration{
	"s": time.Second,
	"m": time.Minute,
	"h": time.Hour,
	"d": lifetimeDay,
	"w": 7 * lifetimeDay,
	"y": 365 * lifetimeDay,
}

var lifetimePart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d{1,10})([smhdwy])`) })

// ParseLifetime reads how long a token works, such as "90d" or "1h30m". It returns 0 for "" and "never".
func ParseLifetime(given string) (time.Duration, error) {
	rest := strings.TrimSpace(given)
	if given == "" || rest == "never" {
		return 0, nil
	}
	invalid := fault.Invalidf("%.40q is not a time from 1s to 100y; give a whole number and one of "+
		"s, m (minutes), h, d, w and y, such as 90d", given)

	var total time.Duration
	for rest != "" {
		part := lifetimePart().FindStringSubmatch(rest)
		if part == nil {
			return 0, invalid
		}
		count, _ := strconv.ParseInt(part[1], 10, 64) // ten digits fit
		unit := lifetimeUnits[part[2]]
		if count > int64((longestLifetime-total)/unit) {
			return 0, invalid
		}
		total += time.Duration(count) * unit
		rest = rest[len(part[0]):]
	}
	if total == 0 {
		return 0, invalid
	}
	return total, nil
}
