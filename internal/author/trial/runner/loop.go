package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/knack/knack/internal/model"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A loop runner gives each job to knack's own loop, with tools that reach only the job's skills and folder.
type loop struct{ client model.Client }

func newLoop(client *model.Client) (Runner, error) {
	if client == nil {
		return nil, fault.Invalidf("the runner %s needs a model; set model.url and model.name", Loop)
	}
	return loop{client: *client}, nil
}

func (l loop) Name() string  { return Loop }
func (l loop) Model() string { return l.client.Name }

func (l loop) Setup() string {
	return fmt.Sprintln(strings.TrimRight(l.client.URL, "/"), l.client.MaxSteps)
}

func (l loop) Run(ctx context.Context, job Job) (*Transcript, error) {
	root, err := os.OpenRoot(job.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()

	r := newRecording(job)
	r.Model = l.client.Name
	tools := &toolbox{root: root, skills: map[string]*skill.Skill{}, recording: r}
	for _, s := range job.Skills {
		tools.skills[s.Name], err = s.Tree.Open(s.Name, skill.Limits{})
		if err != nil {
			return nil, fmt.Errorf("reading the skill %s: %w", s.Name, err)
		}
	}

	client := l.client
	if job.MaxTurns > 0 {
		client.MaxSteps = job.MaxTurns
	}
	client.OnUsage = func(input, output int) {
		r.InputTokens += input
		r.OutputTokens += output
	}

	limited, stop := withTimeout(ctx, job.Timeout)
	defer stop()
	started := time.Now()
	turn := model.Loop{Client: &client, Tools: tools.offered(), OnText: r.continueSaying, Call: tools.call}
	_, err = turn.Run(limited, []model.Message{model.System(instructions(job, tools.skills)), model.User(job.Prompt)})
	transcript := r.finish(time.Since(started))

	switch {
	case ctx.Err() != nil:
		return transcript, ctx.Err()
	case err == nil:
		return transcript, nil
	case errors.Is(err, model.ErrTooManySteps):
		transcript.OutOfTurns = true
		return transcript, nil
	case limited.Err() != nil:
		return transcript, timedOut(Loop, job.Timeout)
	case errors.Is(err, model.ErrRateLimited):
		return transcript, &Error{Failure: RateLimited, Runner: Loop, Detail: text.Line(err.Error())}
	}
	return transcript, &Error{Failure: Crashed, Runner: Loop, Detail: text.Line(err.Error())}
}

// instructions returns the system prompt, which lists the skills that a model may load by itself.
func instructions(job Job, skills map[string]*skill.Skill) string {
	const role = "You are an assistant with a working folder. Do what the user asks, and end with your answer. " +
		"Nobody can answer a question."

	var index strings.Builder
	for _, s := range job.Skills {
		if opened := skills[s.Name]; !opened.UserOnly {
			fmt.Fprintf(&index, "- %s: %s\n", s.Name, opened.Description)
		}
	}
	if index.Len() == 0 {
		return role
	}
	return role + "\n\nIf one of these skills fits the task, call load_skill first, and follow the skill.\n" +
		index.String()
}
