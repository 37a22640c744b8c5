//go:build unix

package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/testkit"
)

var fleetSeed = flag.Uint64("fleet.seed", 1, "the seed of TestSandboxesConverge")

// watchWholeness reads a sandbox's skills until it is stopped, and fails on one that is in place and not whole.
func watchWholeness(t *testing.T, dir string) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var watching sync.WaitGroup
	watching.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
			folders, _ := os.ReadDir(dir)
			for _, f := range folders {
				root, err := os.OpenRoot(filepath.Join(dir, f.Name()))
				if err != nil {
					continue
				}
				var n int
				script, _ := root.ReadFile("scripts/run.sh")
				_, _ = fmt.Sscanf(string(script), "echo %d", &n) // or it is not whole
				whole := !slices.ContainsFunc(version(f.Name(), n).Files, func(file tree.File) bool {
					content, err := root.ReadFile(file.Path)
					return err != nil || !bytes.Equal(content, file.Content)
				})
				held, _ := root.Stat(".")
				if now, _ := os.Stat(root.Name()); !whole && f.Name() != "mine" && os.SameFile(held, now) {
					t.Errorf("%s is not whole", root.Name())
				}
				root.Close()
			}
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}
}

// A fleetModel is what the database should say.
type fleetModel struct {
	skills  holding
	enabled map[[2]string]bool // by agent and skill
}

func (m fleetModel) wants(agent string) holding {
	want := holding{}
	for id, files := range m.skills {
		if own, chosen := m.enabled[[2]string{agent, id}]; own || !chosen && m.enabled[[2]string{"*", id}] {
			want[id] = files
		}
	}
	return want
}

func TestSandboxesConverge(t *testing.T) {
	t.Parallel()
	random, cloud := rand.New(rand.NewPCG(*fleetSeed, 0)), testkit.StartCloud(t)
	r, model := serve(t, t.TempDir(), cloud.Env()), fleetModel{holding{}, map[[2]string]bool{}}
	var boxes []*box
	var own []string
	var stops []func()
	moveIn := func(b *box) {
		for _, file := range []string{"system/mine/notes", "notes"} {
			b.write(file, "the agent's")
			own = append(own, filepath.Join(b.home, ".knack/skills", file))
		}
		stops = append(stops, watchWholeness(t, filepath.Join(b.home, ".knack/skills/system")))
	}
	defer func() {
		for _, stop := range stops {
			stop()
		}
	}()
	for _, backend := range backends {
		boxes = append(boxes, newBox(t, r, cloud, backend, backend))
		moveIn(boxes[len(boxes)-1])
	}
	for step := range 150 {
		b, id := boxes[random.IntN(len(boxes))], fmt.Sprint("s", random.IntN(4))
		switch n := random.IntN(20); {
		case n < 4 || model.skills[id] == nil:
			model.skills[id] = version(id, step)
			r.publish(id, model.skills[id])
		case n < 12:
			agent, enable := []string{"*", b.agent}[random.IntN(2)], random.IntN(3) > 0
			model.enabled[[2]string{agent, id}] = enable
			r.admin(fmt.Sprintf(`POST /api/admin/skills/%s/%s {"agentId":%q}`, id, map[bool]string{true: "enable", false: "disable"}[enable], agent), 200)
		case n == 12:
			b.pause()
		case n == 13:
			b.resume()
		case n == 14:
			b.replace()
			moveIn(b)
		case n == 15: // in the midst of a change, whose answer is then lost
			model.skills[id] = version(id, step)
			revision := r.admin("GET /api/admin/skills/"+id, 200)
			var sending sync.WaitGroup
			dying := *r
			sending.Go(func() { dying.send(adminToken, publishing(id, model.skills[id])) })
			testkit.Eventually(t, func() error {
				return map[string]error{revision: errors.New("it has not changed")}[r.admin("GET /api/admin/skills/"+id, 200)]
			})
			r.restart(sending.Wait)
		default:
			b = boxes[2+random.IntN(3)]
			[]func(){
				func() { b.machine.CutOffAt(1 + random.IntN(4)) }, func() { b.machine.Throttle.Store(1) }, func() { b.machine.Refuse.Store(1) },
			}[random.IntN(3)]()
		}
		if step%50 == 49 {
			for _, b := range boxes {
				b.resume()
				b.settles(model.wants(b.agent))
			}
		}
	}
	for _, file := range own {
		testkit.WantText(t, read(file, ""), "the agent's")
	}
}
