package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/outage"
	"github.com/knack/knack/internal/text/fault"
)

// An Error is a failure in the form in which it travels over HTTP.
type Error struct {
	Status int     `json:"-"`
	Detail Problem `json:"error"`
}

// A Problem is the code and the message of an [Error].
type Problem struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Detail.Message }

// GetStatus returns the HTTP status.
func (e *Error) GetStatus() int { return e.Status }

var codes = map[int]string{
	http.StatusUnauthorized:          "unauthorized",
	http.StatusForbidden:             "forbidden",
	http.StatusNotFound:              "not_found",
	http.StatusMethodNotAllowed:      "method_not_allowed",
	http.StatusRequestTimeout:        "timeout",
	http.StatusConflict:              "conflict",
	http.StatusRequestEntityTooLarge: "too_large",
	http.StatusTooManyRequests:       "rate_limited",
	http.StatusInternalServerError:   "internal_error",
	http.StatusServiceUnavailable:    "unavailable",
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

// Errorf returns an error with a status that no [fault.Kind] has, or for the HTTP layer itself.
func Errorf(status int, format string, args ...any) *Error {
	code := cmp.Or(codes[status], "validation_error")
	return &Error{Status: status, Detail: Problem{Code: code, Message: fmt.Sprintf(format, args...)}}
}

// PublicError is [ErrorOf] for a caller. A failure of the gateway itself may name paths and addresses, so only an
// admin gets its message.
func (c Caller) PublicError(err error) *Error {
	refusal := ErrorOf(err)
	if refusal.Status < http.StatusInternalServerError || c.Role == Admin {
		return refusal
	}
	const message = "the gateway, its storage or its model has failed or is away; " +
		"try again, and see its log for the cause"
	return Errorf(refusal.Status, message)
}

// ErrorOf gives an error the status of its kind. An error with no kind is the gateway's own failure.
func ErrorOf(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}

	kind := kindOf(err)
	refusal := Errorf(statuses[kind], "%v", err)
	if kind == fault.Blocked {
		refusal.Detail.Code = "blocked"
	}
	return refusal
}

// kindOf returns the kind of an error, and lets a failure of the storage outweigh any mark. A damaged archive, for
// example, holds the same error as a damaged upload, and is not the caller's mistake.
func kindOf(err error) fault.Kind {
	switch {
	case outage.Is(err), errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return fault.Unavailable
	case errors.Is(err, blob.ErrFailed):
		return fault.Unknown
	}
	return fault.KindOf(err)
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
