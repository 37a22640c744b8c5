package api

import (
	"context"
	"sync"
	"time"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/model"
	"github.com/knack/knack/internal/storage/lru"
)

// A Service is what routes work on. It is safe for concurrent use.
type Service struct {
	App       *app.App
	SkillsDir string
	Version   string
	// Model gives the curator its model. No caller over a network may choose one.
	Model func() (*model.Client, error)
	// SyncTimeout is how long a change waits to reach sandboxes.
	SyncTimeout time.Duration
	// Life ends when the service begins to stop, and with it any wait for a change.
	Life context.Context
	// Personal says that the gateway serves only the machine that it runs on, where its admin's coding agents are.
	Personal bool
	// Local is set by a command that runs routes itself.
	Local Local

	answers *lru.Cache[answerKey, *Answer]
	indexes sync.Map // of *indexAnswer, by agent

	recentOffers install.RecentOffers
	tokenUses    sync.Map // of *tokenUse, by the token's hash
}

// NewService returns a service whose curator uses the model that the settings name.
func NewService(a *app.App, skillsDir, version string) *Service {
	return &Service{
		App:         a,
		SkillsDir:   skillsDir,
		Version:     version,
		Model:       func() (*model.Client, error) { return a.Model("", "") },
		SyncTimeout: time.Minute,
		Life:        context.Background(),
		answers:     lru.New[answerKey, *Answer](answerBudget),
	}
}
