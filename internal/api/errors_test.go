package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/outage"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
)

func TestAnErrorsCodeComesFromItsKind(t *testing.T) {
	invalid := fault.Invalidf("no")
	tests := map[string]struct {
		err  error
		code string
	}{
		"unmarked":           {errors.New("not found, invalid and forbidden"), "internal_error"},
		"of the system":      {syscall.EIO, "internal_error"},
		"invalid":            {invalid, "validation_error"},
		"wrapped":            {fmt.Errorf("saving: %w", invalid), "validation_error"},
		"marked twice":       {fault.Conflictf("changed: %w", invalid), "conflict"},
		"forbidden":          {fault.Forbiddenf("no"), "forbidden"},
		"a type with a kind": {&catalog.NotFoundError{Name: "deploy"}, "not_found"},
		"blocked":            {fault.Blockedf("no"), "blocked"},
		"a blocked save":     {&learn.BlockedError{Scan: &scan.Report{}}, "blocked"},
		"an outage":          {outage.Of("the database", syscall.ECONNREFUSED), "unavailable"},
		"out of time":        {fault.Invalidf("reading: %w", context.DeadlineExceeded), "unavailable"},
		"a damaged archive":  {blob.Lost("here", invalid), "internal_error"},
		"from a gateway":     {Errorf(http.StatusTooManyRequests, "wait"), "rate_limited"},
	}
	for name, test := range tests {
		if got := ErrorOf(test.err).Detail.Code; got != test.code {
			t.Errorf("%s: got %s, want %s", name, got, test.code)
		}
	}
}

func TestOnlyAnAdminIsToldTheCauseOfAFailure(t *testing.T) {
	err := errors.New("cannot write /srv/knack")
	for role, want := range map[Role]bool{Agent: false, Owner: false, Admin: true} {
		told := Caller{Role: role}.PublicError(err)
		if strings.Contains(told.Error(), "/srv/knack") != want {
			t.Errorf("an %s is told: %v", role, told)
		}
	}
}

func TestOnlyARefusedTokenIsDenied(t *testing.T) {
	tests := map[string]struct {
		err  error
		want bool
	}{
		"no error":         {nil, false},
		"an unknown token": {ErrSignedOut, true},
		"too low a role":   {fault.Forbiddenf("no"), true},
		"wrapped":          {fmt.Errorf("pulling: %w", Errorf(http.StatusForbidden, "no")), true},
		"a conflict":       {fault.Conflictf("changed"), false},
		"unmarked":         {errors.New("forbidden"), false},
	}
	for name, test := range tests {
		if got := IsDenied(test.err); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
