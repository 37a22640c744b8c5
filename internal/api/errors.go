package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"syscall"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/blob"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/curator"
	"github.com/knack/knack/internal/delivery"
	"github.com/knack/knack/internal/fault"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/outage"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/source"
)

// An Error is a failure as it travels.
type Error struct {
	Status int     `json:"-"`
	Detail Problem `json:"error"`
}

// A Problem is its body.
type Problem struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Detail.Message }

// GetStatus returns the HTTP status.
func (e *Error) GetStatus() int { return e.Status }

var codes = map[int]string{
	http.StatusUnauthorized: "unauthorized", http.StatusForbidden: "forbidden", http.StatusNotFound: "not_found", http.StatusMethodNotAllowed: "method_not_allowed",
	http.StatusRequestTimeout: "timeout", http.StatusConflict: "conflict", http.StatusRequestEntityTooLarge: "too_large",
	http.StatusTooManyRequests: "rate_limited", http.StatusInternalServerError: "internal_error", http.StatusServiceUnavailable: "unavailable",
}

var statuses = map[fault.Kind]int{
	fault.Unknown:     http.StatusInternalServerError,
	fault.Invalid:     http.StatusBadRequest,
	fault.NotFound:    http.StatusNotFound,
	fault.Conflict:    http.StatusConflict,
	fault.Forbidden:   http.StatusForbidden,
	fault.Blocked:     http.StatusBadRequest,
	fault.Unavailable: http.StatusServiceUnavailable,
}

// Errorf returns one with the code of its status.
func Errorf(status int, format string, args ...any) *Error {
	return &Error{status, Problem{cmp.Or(codes[status], "validation_error"), fmt.Sprintf(format, args...)}}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// The errors of the two database drivers.
type (
	sqliteError interface {
		error
		Code() int
	}
	postgresError interface {
		error
		SQLState() string
	}
)

// Told is ErrorOf for a caller. A failure of the storage may name paths and addresses, so only an admin gets that whole.
func (c Caller) Told(err error) *Error {
	refusal := ErrorOf(err)
	if refusal.Status >= http.StatusInternalServerError && c.Role != Admin {
		return Errorf(refusal.Status, "the gateway's storage has failed or is away; try again, and see its log for the cause")
	}
	return refusal
}

// ErrorOf gives any error its status. One that the system did not cause is a refusal.
func ErrorOf(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	status, kind := http.StatusBadRequest, fault.KindOf(err)
	switch {
	case kind == fault.Blocked:
		return &Error{status, Problem{"blocked", err.Error()}}
	case outage.Is(err), errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		status = http.StatusServiceUnavailable
	case kind != fault.Unknown:
		status = statuses[kind]
	case is[*catalog.NotFoundError](err), is[*fleet.UnknownError](err), is[*source.NoSkillError](err),
		errors.Is(err, delivery.ErrNoSandbox), errors.Is(err, install.ErrNotFound), errors.Is(err, curator.ErrNotShared):
		status = http.StatusNotFound
	case is[*shelf.ChangedError](err), is[*gate.EditedError](err), is[*author.ConflictError](err), errors.Is(err, curator.ErrBusy), errors.Is(err, delivery.ErrMoved):
		status = http.StatusConflict
	case is[syscall.Errno](err), is[sqliteError](err), is[postgresError](err), errors.Is(err, blob.ErrFailed):
		status = http.StatusInternalServerError
	}
	return Errorf(status, "%v", err)
}

// IsDenied reports whether the token is the trouble, so that trying again with it cannot help:
// it is unknown, has too low a role, or is for another agent.
func IsDenied(err error) bool {
	if err == nil {
		return false
	}
	status := ErrorOf(err).Status
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}
