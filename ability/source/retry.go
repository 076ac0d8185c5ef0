package source

import (
	"errors"
	"math"
	"net"
	"net/http"
	"slices"
	"strconv"
	"syscall"
	"time"

	"git-loopengine/internal/npm/npmrc"
)

// statusSlowDown is an older spelling of 429, which npm still heeds.
const statusSlowDown = 420

// retryWait follows npm's fetch-retry settings and their defaults, with one exception:
// npm's first wait of ten seconds applies only if the server asks us to slow down.
func retryWait(config *npmrc.Config, attempt int, err error) (wait time.Duration, again bool) {
	setting := func(key string, usual float64) float64 {
		if value, err := strconv.ParseFloat(config.Get(key), 64); err == nil {
			return value
		}
		return usual
	}
	if !mayPass(err) || float64(attempt) >= setting("fetch-retries", 2) {
		return 0, false
	}
	first, asked := 200.0, 0.0 // in milliseconds, as the settings are
	if status, ok := errors.AsType[*statusError](err); ok {
		asked = float64(status.retryAfter.Milliseconds())
		if asked == 0 && (status.code == http.StatusTooManyRequests || status.code == statusSlowDown) {
			first = 10_000
		}
	}
	backoff := setting("fetch-retry-mintimeout", first) * math.Pow(setting("fetch-retry-factor", 10), float64(attempt))
	return time.Duration(min(max(backoff, asked), setting("fetch-retry-maxtimeout", 60_000))) * time.Millisecond, true
}

// mayPass reports whether the same request could succeed a moment later.
func mayPass(err error) bool {
	if status, ok := errors.AsType[*statusError](err); ok {
		return status.code >= 500 ||
			slices.Contains([]int{http.StatusRequestTimeout, statusSlowDown, http.StatusTooManyRequests}, status.code)
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return !dns.IsNotFound
	}
	_, network := errors.AsType[networkError](err)
	return network && !errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, errChecksum)
}
