// Package text reads text as people save it, and makes it safe to show. It decodes files, folds,
// shortens and escapes strings, words numbers and lists, and finds the names nearest to a mistyped one.
package text
