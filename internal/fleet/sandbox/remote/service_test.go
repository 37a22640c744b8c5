package remote

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/knack/knack/internal/fleet/sandbox"
)

const testKey = "the-key-of-the-test"

type details struct{ State string }

// describeWith asks a provider that gives one answer to every request.
func describeWith(t *testing.T, answer http.HandlerFunc) (*details, error) {
	t.Helper()
	server := httptest.NewServer(answer)
	defer server.Close()

	provider := service{name: "Provider", keyVariable: "KEY", key: testKey, url: server.URL}
	return describe[details](t.Context(), provider, "/sandbox", http.Header{})
}

func TestASandboxThatTheProviderLacksIsCold(t *testing.T) {
	_, err := describeWith(t, http.NotFound)
	if !errors.Is(err, sandbox.Cold) {
		t.Errorf("got %v", err)
	}
}

func TestAProvidersRequestToWaitIsKept(t *testing.T) {
	_, err := describeWith(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(http.StatusTooManyRequests)
	})

	throttled, ok := errors.AsType[*sandbox.ThrottledError](err)
	if !ok || throttled.Wait != 7*time.Second {
		t.Errorf("got %#v", err)
	}
}

func TestAnErrorNeverHoldsTheKey(t *testing.T) {
	_, err := describeWith(t, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no, for "+testKey, http.StatusInternalServerError)
	})
	if err == nil || strings.Contains(err.Error(), testKey) {
		t.Errorf("got %v", err)
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	got, err := describeWith(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/elsewhere" {
			fmt.Fprint(w, `{"state": "running"}`)
			return
		}
		http.Redirect(w, r, "/elsewhere", http.StatusFound)
	})
	if err == nil {
		t.Errorf("got %+v", got)
	}
}

func TestTheFirstVariableThatIsSetCounts(t *testing.T) {
	values := map[string]string{"BLANK": " ", "URL": " https://a.invalid/\n", "OTHER": "b"}
	env := environment(func(name string) string { return values[name] })

	got := env.get("UNSET", "BLANK", "URL", "OTHER")
	if got != "https://a.invalid" {
		t.Errorf("got %q", got)
	}
}
