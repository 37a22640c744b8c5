package author

import (
	"reflect"
	"testing"
)

func TestParseCases(t *testing.T) {
	found := func(expected ...string) []Case { return []Case{{Query: "q", Expected: expected}} }
	negative := []Case{{Query: "q", Expected: []string{"own"}, Negative: true}}

	tests := []struct {
		json, owner string
		want        []Case
		wantErr     bool
	}{
		{json: `{"query": "q", "expected": "a"}`, want: found("a")},
		{json: `[{"prompt": "q", "expected_skill": ["a"], "acceptable_skills": "b"}]`, want: found("a", "b")},
		{json: `{"skill_name": "a", "evals": [{"question": "q"}]}`, want: found("a")},
		{json: `{"query": "q"}`, owner: "own", want: found("own")},
		{json: `{"query": "q", "should_trigger": false}`, owner: "own", want: negative},
		{json: `{"query": "q", "expected_skill": null}`, owner: "own", want: negative},
		{json: `{"query": "q", "should_trigger": false}`},
		{json: `{"query": "q"}`, wantErr: true},
		{json: `{"expected": "a"}`, wantErr: true},
		{json: `{"query": 1}`, wantErr: true},
		{json: `{"query":`, wantErr: true},
	}
	for _, test := range tests {
		got, err := parseCases("cases.json", []byte(test.json), test.owner)
		if (err != nil) != test.wantErr || !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s gives %+v, %v; want %+v", test.json, got, err, test.want)
		}
	}
}
