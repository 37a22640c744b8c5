//go:build linux

// Bench measures knack beside its peers in one run, and prints each result as a
// ratio against its target. It exits 1 if a target is missed.
// docs/performance.md gives the method.
//
//	KNACK_CORPUS=DIR go run ./bench [SUITE...]
package main

import (
	"fmt"
	"log"
	"os"
	"slices"
)

var suites = []struct {
	name string
	run  func(*lab) error
}{
	{"start", benchStart},
	{"list", benchList},
	{"load", benchLoad},
	{"hook", benchHook},
	{"search", benchSearch},
	{"scan", benchScan},
	{"install", benchInstall},
	{"whole", benchWhole},
	{"curate", benchCurate},
	{"gateway", benchGateway},
	{"deliver", benchDeliver},
	{"recall", benchRecall},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) > 2 && os.Args[1] == peakMode {
		printPeak(os.Args[2:])
		return
	}
	if len(os.Args) > 2 && os.Args[1] == bareMode {
		log.Fatal(serveBare(os.Args[2]))
	}
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(chosen []string) error {
	dir, err := os.MkdirTemp("", "knack-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	l, err := newLab(dir)
	if err != nil {
		return err
	}

	for _, suite := range suites {
		if len(chosen) > 0 && !slices.Contains(chosen, suite.name) {
			continue
		}
		fmt.Printf("\n%s\n", suite.name)
		if err := suite.run(l); err != nil {
			return fmt.Errorf("%s: %w", suite.name, err)
		}
	}
	if l.judged == 0 {
		return fmt.Errorf("no suite is named %v", chosen)
	}
	if l.missed > 0 {
		return fmt.Errorf("%d of %d targets missed", l.missed, l.judged)
	}
	return nil
}
