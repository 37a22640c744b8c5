//go:build unix

package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/testkit"
)

var (
	modelSkills = []string{"s0", "s1", "s2"}
	modelGroups = []string{"red", "blue"}
)

// A whoHasWhat is a simple model of a fleet. A version is the number of the step that made it, and a copy under
// another ID has the same number.
type whoHasWhat struct {
	current  map[string]int
	past     map[string][]int // every version of a skill, those of its rollouts too
	rollouts map[string]*modelRollout
	groups   map[string][]string // by agent
	assigned map[[2]string]bool  // by agent, @group or *, and then skill
	recalls  map[modelRecall][]int
}

type modelRollout struct {
	version int
	origin.Rollout
}

// A modelRecall names a recall. Its version is 0 for the whole skill.
type modelRecall struct {
	skill   string
	version int
}

func (m *whoHasWhat) isOn(agent, id string) bool {
	if on, isSet := m.assigned[[2]string{agent, id}]; isSet {
		return on
	}
	var ofGroups []bool
	for _, group := range m.groups[agent] {
		if on, isSet := m.assigned[[2]string{"@" + group, id}]; isSet {
			ofGroups = append(ofGroups, on)
		}
	}
	if len(ofGroups) > 0 {
		return !slices.Contains(ofGroups, false)
	}
	return m.assigned[[2]string{"*", id}]
}

func (m *whoHasWhat) isRecalled(version int) bool {
	for _, versions := range m.recalls {
		if slices.Contains(versions, version) {
			return true
		}
	}
	return false
}

// versionFor returns the version of a skill that an agent should have, or 0 for none.
func (m *whoHasWhat) versionFor(agent, id string) int {
	if !m.isOn(agent, id) || m.recalls[modelRecall{skill: id}] != nil {
		return 0
	}
	rollout := m.rollouts[id]
	if rollout != nil && !m.isRecalled(rollout.version) && rollout.Includes(id, agent, m.groups[agent]) {
		return rollout.version
	}
	if m.isRecalled(m.current[id]) {
		return 0
	}
	return m.current[id]
}

// A modelStep is a request that the model has taken account of, and the status that it should get.
type modelStep struct {
	request string
	status  int
}

// A modelRun makes random steps, on a model and on replicas.
type modelRun struct {
	*whoHasWhat
	random   *rand.Rand
	replicas []*replica
	boxes    []*box
}

func oneOf[T any](random *rand.Rand, among []T) T { return among[random.IntN(len(among))] }

func (run *modelRun) register(id string, n int) modelStep {
	step := modelStep{request: publishing(id, version(id, n)), status: 201}
	if n != run.current[id] && (run.rollouts[id] != nil || run.isRecalled(n)) {
		step.status = 409
		return step
	}
	run.current[id] = n
	run.past[id] = append(run.past[id], n)
	return step
}

func (run *modelRun) assign(id string) modelStep {
	whom := oneOf(run.random, []string{"*", "@" + oneOf(run.random, modelGroups), oneOf(run.random, run.boxes).agent})
	verb := oneOf(run.random, []string{"enable", "enable", "enable", "disable"})
	run.assigned[[2]string{whom, id}] = verb == "enable"
	if group, isGroup := strings.CutPrefix(whom, "@"); isGroup {
		to := store.ChoiceOf(verb == "enable")
		return modelStep{request: fmt.Sprintf(`POST /api/assignments {"skillId":%q,"groups":[%q],"to":%q}`, id, group, to), status: 200}
	}
	return modelStep{request: fmt.Sprintf(`POST /api/admin/skills/%s/%s {"agentId":%q}`, id, verb, whom), status: 200}
}

func (run *modelRun) regroup() modelStep {
	agent := oneOf(run.random, run.boxes).agent
	run.groups[agent] = oneOf(run.random, [][]string{{}, {"red"}, {"blue"}, {"blue", "red"}})
	groups, _ := json.Marshal(run.groups[agent])
	return modelStep{request: fmt.Sprintf(`PUT /api/admin/agents/%s {"groups":%s}`, agent, groups), status: 200}
}

// roll starts a rollout, or takes the one under way a step further.
func (run *modelRun) roll(id string, n int) modelStep {
	at := "POST /api/admin/fleet/rollouts/" + id
	rollout := run.rollouts[id]
	if rollout == nil {
		rollout = &modelRollout{version: n}
		run.rollouts[id] = rollout
		run.past[id] = append(run.past[id], n)
		packed, _ := blob.Pack(version(id, n))
		archive := base64.StdEncoding.EncodeToString(packed)
		return modelStep{request: fmt.Sprintf(`%s {%s,"archive":%q}`, at, run.widen(rollout), archive), status: 201}
	}

	switch run.random.IntN(4) {
	case 0:
		delete(run.rollouts, id)
		return modelStep{request: at + "/abort", status: 200}
	case 1:
		if run.isRecalled(rollout.version) {
			return modelStep{request: at + "/finish", status: 409}
		}
		run.current[id] = rollout.version
		delete(run.rollouts, id)
		return modelStep{request: at + "/finish", status: 200}
	}
	return modelStep{request: fmt.Sprintf(`%s/widen {%s}`, at, run.widen(rollout)), status: 200}
}

// widen adds agents to a rollout, and returns the field that asks for them.
func (run *modelRun) widen(rollout *modelRollout) string {
	if run.random.IntN(2) == 0 {
		rollout.Percent = min(100, rollout.Percent+20+run.random.IntN(40))
		return fmt.Sprintf(`"percent":%d`, rollout.Percent)
	}
	group := oneOf(run.random, modelGroups)
	rollout.Groups = append(rollout.Groups, group)
	return fmt.Sprintf(`"groups":[%q]`, group)
}

func (r modelRecall) digest() string {
	if r.version == 0 {
		return ""
	}
	return version(r.skill, r.version).Digest().String()
}

func (run *modelRun) recall(id string) modelStep {
	past := run.past[id]
	made := modelRecall{skill: id, version: oneOf(run.random, []int{0, past[len(past)-1], oneOf(run.random, past)})}
	run.recalls[made] = []int{made.version}
	if made.version == 0 {
		run.recalls[made] = slices.Clone(past)
	}
	return modelStep{request: fmt.Sprintf(`POST /api/admin/skills/%s/recall {"version":%q}`, id, made.digest()), status: 200}
}

func (run *modelRun) lift() modelStep {
	standing := slices.SortedFunc(maps.Keys(run.recalls), func(a, b modelRecall) int {
		return strings.Compare(fmt.Sprint(a), fmt.Sprint(b))
	})
	ended := oneOf(run.random, standing)
	delete(run.recalls, ended)
	return modelStep{request: "DELETE /api/admin/skills/" + ended.skill + "/recall?version=" + ended.digest(), status: 200}
}

func (run *modelRun) next(n int) modelStep {
	id := oneOf(run.random, modelSkills)
	switch choice := run.random.IntN(20); {
	case choice < 2:
		return run.register(id, n)
	case choice < 3:
		return run.register(id, run.current[oneOf(run.random, modelSkills)])
	case choice < 7:
		return run.assign(id)
	case choice < 9:
		return run.regroup()
	case choice < 14:
		return run.roll(id, n)
	case choice < 17 && len(run.recalls) < 3 || len(run.recalls) == 0:
		return run.recall(id)
	}
	return run.lift()
}

// crashDuring kills a replica at some moment of a request. If no answer came, it asks again, as a client would.
func (run *modelRun) crashDuring(r *replica, step modelStep) {
	var answer string
	var sending sync.WaitGroup
	dying := *r
	sending.Go(func() { answer, _ = dying.send(adminToken, step.request) })
	time.Sleep(time.Duration(run.random.IntN(30)) * time.Millisecond)
	r.restart(sending.Wait)

	if !strings.HasPrefix(answer, fmt.Sprint(step.status)) {
		r.send(adminToken, step.request) // it may find its work done, so only the outcome is checked
	}
}

// differs compares what each replica loads, and what each sandbox holds, with the model.
func (run *modelRun) differs() error {
	for _, b := range run.boxes {
		want := holding{}
		for _, id := range modelSkills {
			n := run.versionFor(b.agent, id)
			part := `"code":"not_found"`
			if n != 0 {
				want[id] = version(id, n)
				part = fmt.Sprintf(`echo %d\n`, n)
			}

			for _, r := range run.replicas {
				script, _ := r.send(b.token, fmt.Sprintf(`POST /api/agents/~/tools/load_skill {"name":%q,"file":"scripts/run.sh"}`, id))
				procedure, _ := r.send(b.token, loadOwn(id))
				if !strings.Contains(script, part) || procedure[:3] != script[:3] {
					return fmt.Errorf("%s should have version %d of %s, and got %.200s", b.agent, n, id, script)
				}
			}
		}
		if err := b.differs(want); err != nil {
			return err
		}
	}
	return nil
}

func agreesWithTheModel(t *testing.T, steps int, replicas ...*replica) {
	run := &modelRun{
		whoHasWhat: &whoHasWhat{
			current:  map[string]int{},
			past:     map[string][]int{},
			rollouts: map[string]*modelRollout{},
			groups:   map[string][]string{},
			assigned: map[[2]string]bool{},
			recalls:  map[modelRecall][]int{},
		},
		random:   rand.New(rand.NewPCG(*fleetSeed, uint64(len(replicas)))),
		replicas: replicas,
	}
	for i := range 4 {
		run.boxes = append(run.boxes, newBox(t, replicas[0], nil, fmt.Sprint("a", i), "host"))
	}
	for i, id := range modelSkills {
		replicas[0].admin(run.register(id, i+1).request, 201)
		replicas[0].admin("POST /api/admin/skills/"+id+`/enable {"agentId":"*"}`, 200)
		run.assigned[[2]string{"*", id}] = true
	}

	for n := range steps {
		step := run.next(n + 1 + len(modelSkills))
		t.Logf("%.110s", step.request)
		r := oneOf(run.random, replicas)
		if run.random.IntN(12) == 0 {
			t.Log("with a crash")
			run.crashDuring(r, step)
		} else {
			r.admin(step.request, step.status)
		}
		testkit.Eventually(t, run.differs)
	}
}

// TestAFleetAgreesWithAModel takes its seed from -fleet.seed.
func TestAFleetAgreesWithAModel(t *testing.T) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) { agreesWithTheModel(t, 80, serve(t, t.TempDir(), nil)) })
	t.Run("two replicas", func(t *testing.T) {
		env := startCluster(t).env()
		agreesWithTheModel(t, 40, serve(t, t.TempDir(), env), serve(t, t.TempDir(), env))
	})
}
