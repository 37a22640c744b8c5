package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"
)

// Settings of the garbage collector, as GOGC takes them. A user's own GOGC overrides them all.
const (
	startingGCPercent = 600
	usualGCPercent    = 100
	scanningGCPercent = 400
)

// isScanning keeps the end of the first collection from undoing collectLess.
var isScanning atomic.Bool

// delayFirstCollection lets the heap reach 24 MiB before the collector starts.
// Most commands end sooner, and nearly all that they allocate is still in use.
func delayFirstCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(startingGCPercent)

	afterFirstCollection := func(percent int) {
		if isScanning.Load() {
			percent = scanningGCPercent
		}
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new([64]byte), afterFirstCollection, usualGCPercent)
}

// collectLess makes collections rarer for the rest of the command. Little stays in use during
// a scan, so the collector would otherwise run all the time.
func collectLess() {
	if os.Getenv("GOGC") != "" {
		return
	}
	isScanning.Store(true)
	debug.SetGCPercent(scanningGCPercent)
}
