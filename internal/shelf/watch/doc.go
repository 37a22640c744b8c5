// Package watch answers one question without touching the disk: has anything
// changed in these folders since they were last read?
//
// On Linux it asks inotify, and drains the queue before each answer. The kernel
// queues an event before the call that caused it returns, so no change that
// preceded the question is missed. That is why this is not fsnotify, which
// delivers events some time later. Wherever watches cannot be trusted (another
// system, a network file system, the watch limit, an overflow) the answer is
// "perhaps", and the caller looks for itself.
package watch

// A Filter says whether a name in a watched folder matters.
type Filter func(name string) bool
