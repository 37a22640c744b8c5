package doctor

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

// unusedDays is how far before the latest transcript a load still makes a skill a used one.
const unusedDays = 90

// A usageRecord says which skills were loaded in the time that clients' transcripts cover.
type usageRecord struct {
	clients     []*client.Client // whose transcripts have been read
	first, last int64            // days
	used        map[string]bool
}

// readUsage returns nil if no transcripts have been read. A database that cannot be read is reported as damage.
func (d *Doctor) readUsage(ctx context.Context) *usageRecord {
	if !d.Folders.Discover || !d.Loads.HasStore() {
		return nil
	}
	db, err := d.Loads.Store(ctx)
	if err != nil {
		return nil
	}
	agent := cmp.Or(d.Agent, catalog.DefaultAgent)
	spans, err := db.ClientSpans(ctx, agent)
	if err != nil || len(spans) == 0 {
		return nil
	}

	record := &usageRecord{first: math.MaxInt64, used: map[string]bool{}}
	for _, c := range client.WithTranscripts {
		i := slices.IndexFunc(spans, func(span store.ClientSpan) bool { return span.Client == c.ID })
		if i >= 0 {
			record.clients = append(record.clients, c)
			record.first = min(record.first, spans[i].First)
			record.last = max(record.last, spans[i].Last)
		}
	}
	record.first = max(record.first, record.last-unusedDays)

	loads, err := db.Loads(ctx, agent, record.first, math.MaxInt64)
	if err != nil {
		return nil
	}
	for _, load := range loads {
		record.used[load.Name] = true
	}
	return record
}

// checkUnused says what each client spends in every prompt on listing skills that nothing has loaded. A skill
// that any client has used is spared, since moving it would take it from them all.
func (d *Doctor) checkUnused(ctx context.Context, h *Health, plan *movePlan) error {
	record := d.readUsage(ctx)
	if record == nil {
		return nil
	}

	var totals []string
	byFolder := map[string]charge{}
	for _, c := range record.clients {
		listed, err := d.Catalogs.ListedBy(ctx, c)
		if err != nil {
			return err
		}
		dropTurnedOff(listed, c.ReadMarks(d.Folders.Places()))

		total := 0
		for _, ch := range plan.chargesOnDisk(c, listed) {
			if !record.used[ch.name] {
				total += ch.cost
				ch.cost = max(ch.cost, byFolder[ch.folder].cost)
				byFolder[ch.folder] = ch
			}
		}
		if total > 0 {
			totals = append(totals, aboutTokens(total)+" in "+c.Title)
		}
	}

	period := "from " + dateOf(record.first) + " to " + dateOf(record.last)
	if len(byFolder) == 0 {
		h.add(Check{Topic: "unused", Level: OK, Message: "none " + period}, nil)
		return nil
	}
	h.add(Check{
		Topic: "unused",
		Level: Info,
		Message: fmt.Sprintf("%s with no load %s; every prompt pays %s",
			text.Count(len(byFolder), "skill"), period, text.List(totals, "and")),
		Remedy: "move them to the library, which clients search after 'knack connect'; " +
			"to count again: knack usage --from-clients",
	}, plan.unusedItems(byFolder))
	return nil
}

// unusedItems returns the costliest first.
func (p *movePlan) unusedItems(byFolder map[string]charge) []Item {
	var charges []charge
	for _, ch := range byFolder {
		charges = append(charges, ch)
	}
	slices.SortFunc(charges, func(a, b charge) int {
		return cmp.Or(b.cost-a.cost, strings.Compare(a.folder, b.folder))
	})

	var items []Item
	for _, ch := range charges {
		remedy := p.moveCommand(ch)
		if p.inProject(ch.folder) { // moving it would take it from the whole team
			remedy = "knack disable " + text.ShellWord(ch.name)
		}
		message := ch.name + ": " + aboutTokens(ch.cost)
		items = append(items, Item{Names: []string{ch.name}, Path: ch.folder, Message: message, Remedy: remedy})
	}
	return items
}

func aboutTokens(characters int) string {
	return "about " + text.Count(max(1, characters/charactersPerToken), "token")
}

func dateOf(day int64) string { return store.StartOf(day).Format(time.DateOnly) }
