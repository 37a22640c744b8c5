//go:build linux

package main

import (
	"bytes"
	"cmp"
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

// benchDeliver times a new version of one skill, from its upload until every sandbox has it.
func benchDeliver(l *lab) error {
	s, c, err := l.crowd(10)
	if err != nil {
		return err
	}
	defer c.stop()
	ctx, source, boxes := context.Background(), filepath.Join(l.dir, "changing"), filepath.Join(l.dir, "boxes")
	publish := func(round int) error {
		page := bytes.Repeat(fmt.Appendf(nil, "Step %d of the procedure.\n", round), 200)
		err := errors.Join(os.RemoveAll(source), disk.CreateDir(source, []disk.File{
			{Path: "SKILL.md", Content: page, Mode: 0o644}, {Path: "references/more.md", Content: page, Mode: 0o644}, {Path: "scripts/run.sh", Content: []byte("true\n"), Mode: 0o755},
		}))
		if err == nil {
			_, err = api.Register.Call(ctx, c.admin, api.RegisterInput{Body: fleet.Registration{ID: "changing", Name: "changing", Description: "It changes.", Path: source}})
		}
		return cmp.Or(err, c.awaitSandboxes())
	}
	if err = cmp.Or(c.register(s), publish(0)); err == nil {
		err = c.share(append(c.ids, "changing"))
	}
	for n := 0; n < agents && err == nil; n++ {
		settings := &api.Settings{Sandbox: &store.Sandbox{Backend: "host", Home: filepath.Join(boxes, strconv.Itoa(n))}}
		_, err = api.PutAgent.Call(ctx, c.admin, api.PutAgentInput{Scoped: api.Scoped{Agent: fmt.Sprint("agent-", n)}, Body: settings})
	}
	var samples [2][]time.Duration
	for round := 1; round <= 5 && err == nil; round++ {
		copying := exec.Command("sh", "-ec", `for box in "$0"/*; do cp -r "$1" "$box/$2"; done`, boxes, source, fmt.Sprint("copy", round))
		for i, change := range []func() error{func() error { return publish(round) }, copying.Run} {
			syscall.Sync()
			began := time.Now()
			err = cmp.Or(err, change())
			samples[i] = append(samples[i], time.Since(began))
		}
		for n := 0; n < agents && err == nil; n++ {
			if got, _ := os.ReadFile(filepath.Join(boxes, strconv.Itoa(n), ".knack/skills/system/changing/SKILL.md")); !bytes.HasPrefix(got, fmt.Append(nil, "Step ", round)) {
				err = fmt.Errorf("sandbox %d lacks the change", n)
			}
		}
	}
	if err != nil {
		return err
	}
	ours, theirs := percentile(samples[0], 50), percentile(samples[1], 50)
	report("one change, to 1,000 host sandboxes", ours)
	report("cp -r to each", theirs)
	l.atMost("its cost over cp's", ratio(ours, theirs), 2)
	return nil
}

func (c *crowd) awaitSandboxes() error {
	for ; ; time.Sleep(50 * time.Millisecond) {
		all, err := api.ListSandboxes.Call(context.Background(), c.admin, api.Paging{})
		i := slices.IndexFunc(all, func(s delivery.Status) bool { return s.Pending })
		if i < 0 {
			return err
		} else if all[i].Error != "" {
			return errors.New(all[i].Error)
		}
	}
}
