package api

import (
	"context"
	"net/http"

	"github.com/knack/knack/internal/learn/curator"
)

// A ReportInput names a report.
type ReportInput struct {
	ShelfInput
	ID int64 `query:"id"`
}

// GetReport returns the report of the curator's last run, or of an earlier run.
var GetReport = define(&Route[ReportInput, *curator.Report]{
	ID:      "get-report",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/curator/report",
	Role:    Owner,
	Summary: "Get the curator's last report, or an earlier report",
	Handle:  getReport,
})

func getReport(ctx context.Context, c *Call, in *ReportInput) (*curator.Report, error) {
	cur, err := c.curator(ctx, in.Tier, true)
	if err != nil {
		return nil, err
	}
	report, err := cur.Report(ctx, in.ID)
	if err != nil {
		return nil, err
	}

	// An ID can name a report on any shelf, and only an admin may read those of other shelves.
	location := cur.Shelf.Location()
	if report == nil || (c.Caller.Role != Admin && report.Path != location) {
		return nil, Errorf(http.StatusNotFound, "there is no such report for %s; the last 30 are kept", location)
	}
	return report, nil
}

// A ReportsInput chooses some of a shelf's reports.
type ReportsInput struct {
	ShelfInput
	Paging
}

// ListReports lists the curator's reports on a shelf, the latest first.
var ListReports = define(&Route[ReportsInput, []*curator.Report]{
	ID:      "list-reports",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/curator/reports",
	Role:    Owner,
	Summary: "List the curator's reports, the latest first",
	Handle:  listReports,
})

func listReports(ctx context.Context, c *Call, in *ReportsInput) ([]*curator.Report, error) {
	cur, err := c.curator(ctx, in.Tier, true)
	if err != nil {
		return nil, err
	}
	ids, err := cur.Store.ReportIDs(ctx, cur.Shelf.Location())
	if err != nil {
		return nil, err
	}
	ids, err = pageRanked(c, in.Paging, ids)
	if err != nil {
		return nil, err
	}

	reports := []*curator.Report{}
	for _, id := range ids {
		// A report that cannot be read is left out here, and GetReport says why.
		report, _ := cur.Report(ctx, id)
		if report != nil {
			reports = append(reports, report)
		}
	}
	return reports, nil
}
