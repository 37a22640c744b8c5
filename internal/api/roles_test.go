package api

import (
	"strings"
	"testing"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

var (
	opsAgent = Caller{Role: Agent, Agent: "ops"}
	opsOwner = Caller{Role: Owner, Agent: "ops"}
	anyAdmin = Caller{Role: Admin}
)

func TestWhichAgentACallIsAbout(t *testing.T) {
	tests := map[string]struct {
		caller Caller
		named  string
		want   string
	}{
		"an agent names itself":    {opsAgent, "ops", "ops"},
		"an owner names its own":   {opsOwner, Own, "ops"},
		"an owner names none":      {opsOwner, "", "ops"},
		"an admin names its own":   {anyAdmin, Own, catalog.DefaultAgent},
		"an admin names any agent": {anyAdmin, "sales", "sales"},
	}
	for name, test := range tests {
		got, err := test.caller.May(Agent, test.named)
		if err != nil || got != test.want {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, test.want)
		}
	}
}

func TestWhichCallsAreRefused(t *testing.T) {
	tests := map[string]struct {
		caller Caller
		needs  Role
		named  string
		want   fault.Kind
	}{
		"an agent on an owner's route": {opsAgent, Owner, "ops", fault.Forbidden},
		"an owner on an admin's route": {opsOwner, Admin, "ops", fault.Forbidden},
		"an agent for another agent":   {opsAgent, Agent, "sales", fault.Forbidden},
		"an owner for another agent":   {opsOwner, Agent, "sales", fault.Forbidden},
		"a path for an ID":             {anyAdmin, Admin, "../ops", fault.Invalid},
		"everyone for an ID":           {anyAdmin, Admin, store.Everyone, fault.Invalid},
	}
	for name, test := range tests {
		_, err := test.caller.May(test.needs, test.named)
		if fault.KindOf(err) != test.want {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestASecretIdentifiesItsCaller(t *testing.T) {
	owners := newSecret()
	ofUnknownRole := newSecret()
	const short = "guessable"

	state := &registry.State{Tokens: map[string]store.Token{}}
	for secret, role := range map[string]string{owners: "owner", ofUnknownRole: "root", short: "admin"} {
		hash := hashOf(secret)
		state.Tokens[hash] = store.Token{ID: "t1", Hash: hash, Role: role, Agent: "ops"}
	}

	got, known := Identify(state, owners)
	if want := (Caller{Role: Owner, Agent: "ops", Name: "owner:t1", tokenHash: got.tokenHash}); !known || got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for _, secret := range []string{"", short, ofUnknownRole, newSecret(), hashOf(owners)} {
		if caller, known := Identify(state, secret); known {
			t.Errorf("%q identifies %+v", secret, caller)
		}
	}
}

func TestEveryRouteIsDistinctAndAdminPathsNeedAnAdmin(t *testing.T) {
	usedBy := map[string]string{}
	for _, operation := range Operations() {
		spec := operation.Spec()
		for _, label := range []string{spec.ID, spec.Method + " " + spec.Path, spec.Summary} {
			if other, used := usedBy[label]; used {
				t.Errorf("%s and %s share %q", other, spec.ID, label)
			}
			usedBy[label] = spec.ID
		}

		if strings.HasPrefix(spec.Path, "/api/admin/") && spec.Role != Admin {
			t.Errorf("%s is open to an %s", spec.ID, spec.Role)
		}
	}
}
