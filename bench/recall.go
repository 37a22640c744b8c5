//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/blob"
)

// canary is the skill that is rolled out and recalled.
const canary = "canary"

// A largeFleet is two replicas, and many agents that all have the same skills.
type largeFleet struct {
	replicas []*testFleet
	tokens   []string // of the agents
}

// benchRecall measures reads during a rollout, and how soon a recall holds on every replica.
func benchRecall(l *lab) error {
	size, err := strconv.Atoi(cmp.Or(os.Getenv("KNACK_BENCH_AGENTS"), "10000"))
	if err != nil || size < 1 {
		return errors.New("KNACK_BENCH_AGENTS is not a number of agents")
	}
	f := &largeFleet{tokens: make([]string, size)}
	defer f.stop()

	err = f.start(l)
	if err != nil {
		return err
	}
	began := time.Now()
	err = f.populate()
	if err != nil {
		return err
	}
	report(fmt.Sprintf("adding %d agents with their tokens", size), time.Since(began))

	err = f.readDuringRollout(l)
	if err != nil {
		return err
	}
	return f.timeRecalls(l)
}

// start starts both replicas: on the empty database and bucket that the environment names, or else on one home.
// The variables are not knack's own, so that the benchmark never fills an installation in use.
func (f *largeFleet) start(l *lab) error {
	s, err := l.site(100)
	if err != nil {
		return err
	}
	home, err := os.MkdirTemp(l.dir, "replica-")
	if err != nil {
		return err
	}

	var storage []string
	if database := os.Getenv("KNACK_BENCH_DATABASE_URL"); database != "" {
		storage = []string{
			"KNACK_DATABASE_URL=" + database,
			"KNACK_BLOB_URL=" + os.Getenv("KNACK_BENCH_BLOB_URL"),
			"AWS_ACCESS_KEY_ID=" + os.Getenv("KNACK_BENCH_ACCESS_KEY"),
			"AWS_SECRET_ACCESS_KEY=" + os.Getenv("KNACK_BENCH_SECRET_KEY"),
		}
	}
	for range 2 {
		cmd := s.command(l.knack, "serve", "--listen", "127.0.0.1:0", "--skills-dir", s.skills)
		cmd.Env = slices.Concat(cmd.Env, storage, []string{"KNACK_ADMIN_TOKEN=" + adminToken, "KNACK_HOME=" + home})
		server, err := start(cmd)
		if err != nil {
			return err
		}
		admin := &api.Client{URL: "http://" + server.address, Token: adminToken}
		f.replicas = append(f.replicas, &testFleet{daemon: server, site: s, admin: admin})
	}
	return nil
}

func (f *largeFleet) stop() {
	for _, replica := range f.replicas {
		replica.stop()
	}
}

// canaryVersion returns an archive. All versions are of one size, since the bare server has one answer for both.
func canaryVersion(n int) ([]byte, error) {
	document := fmt.Sprintf("---\nname: %s\ndescription: Version %d.\n---\n%s", canary, n,
		strings.Repeat(fmt.Sprintf("Take the next step of version %d.\n", n), 100))
	files, err := tree.New([]tree.File{tree.Plain("SKILL.md", []byte(document), false)})
	if err != nil {
		return nil, err
	}
	return blob.Pack(files)
}

func (f *largeFleet) populate() error {
	ctx := context.Background()
	first := f.replicas[0]
	err := first.registerMissing()
	if err != nil {
		return err
	}
	archive, err := canaryVersion(1)
	if err != nil {
		return err
	}
	registration := fleet.Registration{ID: canary, Name: canary, Description: "Version 1.", Archive: archive}
	_, err = api.Register.Call(ctx, first.admin, api.RegisterInput{Body: registration})
	if err != nil {
		return err
	}
	err = first.enableForAll(append(slices.Clone(first.ids), canary))
	if err != nil {
		return err
	}

	return f.forEachAgent(func(n int) error {
		agent := api.Scoped{Agent: agentName(n)}
		_, err := api.PutAgent.Call(ctx, first.admin, api.PutAgentInput{Scoped: agent, Body: &api.Settings{}})
		if err != nil {
			return err
		}
		in := api.IssueInput{Scoped: agent, Body: api.TokenRole{Role: "agent"}}
		token, err := api.IssueToken.Call(ctx, first.admin, in)
		f.tokens[n] = token.Secret
		return err
	})
}

func (f *largeFleet) forEachAgent(work func(n int) error) error {
	var group errgroup.Group
	group.SetLimit(connections)
	for n := range f.tokens {
		group.Go(func() error { return work(n) })
	}
	return group.Wait()
}

const loadCanary = `{"name":"` + canary + `"}`

func (f *largeFleet) readDuringRollout(l *lab) error {
	archive, err := canaryVersion(2)
	if err != nil {
		return err
	}
	first := f.replicas[0]
	rollout := fleet.RolloutRequest{RolloutAudience: fleet.RolloutAudience{Percent: 50}, Archive: archive}
	in := api.StartRolloutInput{SkillInput: api.SkillInput{ID: canary}, Body: rollout}
	_, err = api.StartRollout.Call(context.Background(), first.admin, in)
	if err != nil {
		return err
	}

	var indexes, loads []request
	for n, token := range f.tokens {
		base := "/api/agents/" + agentName(n)
		indexes = append(indexes, newRequest(base+"/index", token, ""))
		loads = append(loads, newRequest(base+"/tools/load_skill", token, loadCanary))
	}
	err = l.compareWithBare(first, "index in a rollout", indexes)
	if err != nil {
		return err
	}
	return l.compareWithBare(first, "load in a rollout", loads)
}

// mayLoad reports whether a replica gives an agent the canary.
func (f *largeFleet) mayLoad(replica *testFleet, agent int) (bool, error) {
	address := replica.admin.URL + "/api/agents/~/tools/load_skill"
	body := strings.NewReader(loadCanary)
	req, err := http.NewRequestWithContext(context.Background(), http.MethodPost, address, body)
	if err != nil {
		return false, err
	}
	req.Header.Set("Authorization", "Bearer "+f.tokens[agent])
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return false, err
	}
	defer resp.Body.Close()

	if resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusNotFound {
		return false, fmt.Errorf("a load got %s", resp.Status)
	}
	return resp.StatusCode == http.StatusOK, nil
}

// awaitAll asks every replica at once, until each gives the first agent the canary, or refuses it.
func (f *largeFleet) awaitAll(mayLoad bool) error {
	deadline := time.Now().Add(time.Minute)

	var group errgroup.Group
	for _, replica := range f.replicas {
		group.Go(func() error {
			for ; time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
				got, err := f.mayLoad(replica, 0)
				if err != nil || got == mayLoad {
					return err
				}
			}
			return errors.New("a replica did not follow within a minute")
		})
	}
	return group.Wait()
}

// checkAll fails unless every replica gives every agent the canary, or refuses it.
func (f *largeFleet) checkAll(mayLoad bool) error {
	return f.forEachAgent(func(n int) error {
		for _, replica := range f.replicas {
			got, err := f.mayLoad(replica, n)
			if err != nil {
				return err
			}
			if got != mayLoad {
				return fmt.Errorf("%s differs from %s", agentName(n), agentName(0))
			}
		}
		return nil
	})
}

func (f *largeFleet) timeRecalls(l *lab) error {
	var slowest time.Duration
	for range 5 {
		took, err := f.timeRecall()
		if err != nil {
			return err
		}
		report("from sending a recall until every replica refuses", took)
		slowest = max(slowest, took)
	}
	l.atMost("the slowest recall, in seconds", slowest.Seconds(), 1)
	return nil
}

// timeRecall starts with every agent's answers in memory, and ends with the recall lifted.
func (f *largeFleet) timeRecall() (time.Duration, error) {
	ctx := context.Background()
	admin := f.replicas[0].admin
	id := api.SkillInput{ID: canary}
	err := errors.Join(f.awaitAll(true), f.checkAll(true))
	if err != nil {
		return 0, err
	}

	var recalling errgroup.Group
	began := time.Now()
	recalling.Go(func() error {
		_, err := api.RecallSkill.Call(ctx, admin, api.RecallInput{SkillInput: id, Body: &api.RecallRequest{}})
		return err
	})
	err = f.awaitAll(false)
	took := time.Since(began)

	err = errors.Join(err, recalling.Wait(), f.checkAll(false))
	if err != nil {
		return 0, err
	}
	_, err = api.LiftRecall.Call(ctx, admin, api.LiftInput{SkillInput: id})
	return took, err
}
