// Package compat holds what each release has promised, and tests that it still holds.
package compat
