package skill

import (
	"fmt"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
)

// policyKey, when it is false in the policy file, is Codex's spelling of UserOnly.
const policyKey = "allow_implicit_invocation"

// readPolicy applies the skill's policy file, if it has one.
// A policy that may hide the skill and cannot be read is taken to hide it.
func (s *Skill) readPolicy() {
	data, err := s.read(layout.Policy)
	if disk.IsAbsent(err) {
		return
	}
	if err != nil {
		s.hideForBrokenPolicy(err)
		return
	}

	src, _ := text.Decode(data) // the key is ASCII, so it shows even among bad bytes
	policy, err := yamldoc.ParseIndented(text.Unix(src))
	if err != nil {
		if strings.Contains(src, policyKey) || text.IsBinary(src) {
			s.hideForBrokenPolicy(err)
		} else {
			s.warn(rulePolicy, 1, policyProblem(err), policyRemedy)
		}
		return
	}

	value := policy.Get("policy", policyKey)
	if value.IsNull() {
		return
	}
	allowed, ok := value.Bool()
	if !ok {
		s.hideForBrokenPolicy(fmt.Errorf("%s is neither true nor false", policyKey))
	} else if !allowed {
		s.hideFromModel()
	}
}

const policyRemedy = "correct that file"

func policyProblem(cause error) string {
	return fmt.Sprintf("%s cannot be read (%v)", layout.Policy, cause)
}

func (s *Skill) hideForBrokenPolicy(cause error) {
	s.warn(rulePolicy, 1, policyProblem(cause)+", so the skill is hidden from the model", policyRemedy)
	s.hideFromModel()
}
