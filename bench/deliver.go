//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
)

// A rollout is a fleet whose agents have host sandboxes, and one skill that keeps changing.
type rollout struct {
	*testFleet
	source    string // the changing skill's folder
	sandboxes string // has a folder for each agent
}

// benchDeliver times a new version of one skill, from its upload until every sandbox has it.
func benchDeliver(l *lab) error {
	f, err := l.startFleet(10)
	if err != nil {
		return err
	}
	defer f.stop()

	r := &rollout{testFleet: f, source: filepath.Join(l.dir, "changing"), sandboxes: filepath.Join(l.dir, "boxes")}
	err = r.setUp()
	if err != nil {
		return err
	}

	var deliveries, copies []time.Duration
	for round := 1; round <= 5; round++ {
		delivered, err := timeFromClean(func() error { return r.publish(round) })
		if err != nil {
			return err
		}
		copied, err := timeFromClean(func() error { return r.copyByHand(round) })
		if err != nil {
			return err
		}
		err = r.checkDelivered(round)
		if err != nil {
			return err
		}
		deliveries = append(deliveries, delivered)
		copies = append(copies, copied)
	}

	ours := percentile(deliveries, 50)
	theirs := percentile(copies, 50)
	report("one change, to 1,000 host sandboxes", ours)
	report("cp -r to each", theirs)
	l.atMost("its cost over cp's", ratio(ours, theirs), 2)
	return nil
}

// timeFromClean times some work, once earlier writes have reached the disk.
func timeFromClean(work func() error) (time.Duration, error) {
	syscall.Sync()
	began := time.Now()
	err := work()
	return time.Since(began), err
}

func (r *rollout) setUp() error {
	err := r.registerMissing()
	if err != nil {
		return err
	}
	err = r.publish(0)
	if err != nil {
		return err
	}
	err = r.enableForAll(append(r.ids, "changing"))
	if err != nil {
		return err
	}

	for n := range agents {
		sandbox := &store.Sandbox{Backend: "host", Home: filepath.Join(r.sandboxes, strconv.Itoa(n))}
		input := api.PutAgentInput{Scoped: api.Scoped{Agent: agentName(n)}, Body: &api.Settings{Sandbox: sandbox}}
		_, err = api.PutAgent.Call(context.Background(), r.admin, input)
		if err != nil {
			return err
		}
	}
	return nil
}

// publish registers a round's version of the skill, and waits until every sandbox has it.
func (r *rollout) publish(round int) error {
	err := os.RemoveAll(r.source)
	if err != nil {
		return err
	}
	page := bytes.Repeat(fmt.Appendf(nil, "Step %d of the procedure.\n", round), 200)
	err = disk.CreateDir(r.source, []disk.File{
		{Path: "SKILL.md", Content: page, Mode: 0o644},
		{Path: "references/more.md", Content: page, Mode: 0o644},
		{Path: "scripts/run.sh", Content: []byte("true\n"), Mode: 0o755},
	})
	if err != nil {
		return err
	}

	registration := fleet.Registration{ID: "changing", Name: "changing", Description: "It changes.", Path: r.source}
	_, err = api.Register.Call(context.Background(), r.admin, api.RegisterInput{Body: registration})
	if err != nil {
		return err
	}
	return r.awaitSandboxes()
}

func (r *rollout) awaitSandboxes() error {
	for {
		all, err := api.ListSandboxes.Call(context.Background(), r.admin, api.SandboxesInput{})
		if err != nil {
			return err
		}
		i := slices.IndexFunc(all, func(s delivery.Status) bool { return s.Pending })
		if i < 0 {
			return nil
		}
		if all[i].Error != "" {
			return errors.New(all[i].Error)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (r *rollout) copyByHand(round int) error {
	const script = `for box in "$0"/*; do cp -r "$1" "$box/$2"; done`
	return exec.Command("sh", "-ec", script, r.sandboxes, r.source, fmt.Sprint("copy", round)).Run()
}

func (r *rollout) checkDelivered(round int) error {
	for n := range agents {
		got, err := os.ReadFile(filepath.Join(r.sandboxes, strconv.Itoa(n), ".knack/skills/system/changing/SKILL.md"))
		if err != nil || !bytes.HasPrefix(got, fmt.Append(nil, "Step ", round)) {
			return fmt.Errorf("sandbox %d lacks the change", n)
		}
	}
	return nil
}
