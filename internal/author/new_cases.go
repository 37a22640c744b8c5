package author

import (
	"encoding/json"
	"fmt"

	"github.com/knack/knack/internal/format/tree"
)

const firstCases = `{
  "evals": [
    {
      "id": "asked",
      "prompt": %s,
      "should_trigger": %t,
      "checks": [],
      "expectations": []
    },
    {
      "id": "unrelated",
      "prompt": "What is 17 times 23?",
      "should_trigger": false
    }
  ]
}
`

// cases returns a file of cases that runs as it is, and has the places for its author to fill in.
func (d Draft) cases(words string) tree.File {
	prompt, _ := json.Marshal("Help me with this: " + words) // a string
	return tree.Plain(EvalsFile, fmt.Appendf(nil, firstCases, prompt, !d.UserOnly), false)
}
