//go:build linux

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A contender is one command to time.
type contender struct {
	label   string
	command func() *exec.Cmd
	before  func() error // not timed; may be nil
	// want must appear in the output, so that a quick failure cannot win.
	want string
}

// race times contenders in turns, so that a slow spell of the machine falls on
// all alike, and returns their medians. A first round warms up and checks them.
func race(rounds int, contenders ...contender) ([]time.Duration, error) {
	samples := make([][]time.Duration, len(contenders))
	out, err := os.CreateTemp("", "knack-bench-output-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(out.Name())
	defer out.Close()
	for round := range rounds + 1 {
		for i, c := range contenders {
			if c.before != nil {
				if err := c.before(); err != nil {
					return nil, err
				}
			}
			cmd := c.command()
			if round == 0 {
				cmd.Stdout = out
			}
			began := time.Now()
			if err := cmd.Run(); err != nil {
				return nil, fmt.Errorf("%s: %w", c.label, err)
			}
			if round > 0 {
				samples[i] = append(samples[i], time.Since(began))
			} else if err := takeOutput(out, c); err != nil {
				return nil, err
			}
		}
	}
	medians := make([]time.Duration, len(contenders))
	for i, c := range contenders {
		medians[i] = percentile(samples[i], 50)
		report(c.label, medians[i])
	}
	return medians, nil
}

func takeOutput(out *os.File, c contender) error {
	printed, err := os.ReadFile(out.Name())
	if err != nil {
		return err
	}
	if !bytes.Contains(printed, []byte(c.want)) {
		return fmt.Errorf("%s did not print %q", c.label, c.want)
	}
	if _, err := out.Seek(0, 0); err != nil {
		return err
	}
	return out.Truncate(0)
}

func percentile[T cmp.Ordered](samples []T, p int) T {
	slices.Sort(samples)
	return samples[len(samples)*p/100]
}

const peakMode = "-peak"

// peak returns the most memory that a command holds, in MiB. Linux counts the
// parent's at the time of the fork, so a fresh, small process starts it.
func peak(cmd *exec.Cmd) (float64, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	cmd.Args = append([]string{self, peakMode, cmd.Path}, cmd.Args[1:]...)
	cmd.Path = self
	out, err := cmd.Output()
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(string(out), 64)
}

func printPeak(args []string) {
	cmd := exec.Command(args[0], args[1:]...)
	if err := cmd.Run(); err != nil {
		log.Fatal(err)
	}
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		fmt.Print(float64(usage.Maxrss) / 1024)
	}
}

// memory returns a figure of a running process in MiB: VmRSS for now, VmHWM for its peak.
func memory(pid int, field string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	var kib float64
	_, line, _ := strings.Cut(string(status), field+":")
	_, err = fmt.Sscan(line, &kib)
	return kib / 1024, err
}
