package store_test

import (
	"testing"

	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/testkit"
)

func switchesAndProfiles(t *testing.T, open opener) {
	s := open.must(t)
	ctx := t.Context()
	row := store.SwitchRow{
		SwitchKey:   store.SwitchKey{Agent: "ops", Project: "/src/@acme/app", Name: "déployer"},
		SkillSwitch: store.SkillSwitch{ByAdmin: true},
	}
	profile := store.Profile{Skills: []string{"déployer"}, Only: true}

	op, err := writerOf(s).ChangeSettings(ctx, store.Operation{Token: "a", Time: noon}, func(tx *store.Settings) error {
		tx.PutSkillSwitch(row.SwitchKey, &row.SkillSwitch)
		tx.PutProfile("ops", "quiet", &profile)
		return nil
	})
	same(t, op.Settings[0].SwitchKey(), err, row.SwitchKey)

	rows, err := s.SkillSwitches(ctx, "ops")
	same(t, rows, err, []store.SwitchRow{row})
	profiles, err := s.Profiles(ctx, "ops")
	same(t, profiles, err, map[string]store.Profile{"quiet": profile})
	for name, want := range map[string]int{"déployer": 1, "dé": 0, "quiet": 0} {
		count, err := s.CountHistory(ctx, store.Filter{Skill: store.Subject{Name: name}})
		same(t, count, err, want)
	}

	testkit.Must(t, writerOf(s).RemoveAgent(ctx, "ops"))
	rows, err = s.SkillSwitches(ctx, "")
	same(t, len(rows), err, 0)
	profiles, err = s.Profiles(ctx, "ops")
	same(t, len(profiles), err, 0)
}
