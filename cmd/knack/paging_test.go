//go:build unix

package main

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func TestEveryListPagesInOneWay(t *testing.T) {
	t.Parallel()
	suite := func(t *testing.T, env []string) {
		r := serve(t, t.TempDir(), env)
		for i := range 5 {
			name := fmt.Sprint("deploy-", i)
			r.admin(registering(name, testkit.Skill(name, "Deploy a service")), 201)
			r.admin("POST /api/agents/default/skills/"+name+"/enable", 200)
			r.token(fmt.Sprint("agent-", i), "agent")
			r.admin("POST /api/admin/tokens", 200)
		}

		for _, list := range []string{
			"GET /api/admin/skills?",
			"GET /api/admin/agents?",
			"GET /api/admin/audit?",
			"GET /api/admin/tokens?",
			"GET /api/assignments?",
			"GET /api/agents/default/history?",
			"GET /api/agents/default/history?all=true&",
			"GET /api/agents/default/usage?",
			"GET /api/agents/default/library?",
			"GET /api/agents/default/library?q=deploy&",
			`POST /api/agents/default/search? {"query":"deploy"}`,
		} {
			checkPaging(r, list)
		}
	}
	t.Run("SQLite", func(t *testing.T) { suite(t, nil) })
	t.Run("PostgreSQL and S3", func(t *testing.T) { suite(t, startCluster(t).env()) })
}

// checkPaging wants the same items whole, by cursor and by offset.
func checkPaging(r *replica, list string) {
	r.t.Helper()
	whole, _, total := fetchPage(r, list, "")
	if len(whole) < 5 || total != len(whole) {
		r.t.Fatalf("%s has %d items, and says %d", list, len(whole), total)
	}

	var byCursor, byOffset []string
	cursor := ""
	for offset := 0; offset < total; offset += 2 {
		items, _, counted := fetchPage(r, list, fmt.Sprint("limit=2&offset=", offset))
		byOffset = append(byOffset, items...)
		if counted != total {
			r.t.Errorf("%s: a page says %d items, and the whole %d", list, counted, total)
		}

		items, cursor, _ = fetchPage(r, list, "limit=2&cursor="+url.QueryEscape(cursor))
		byCursor = append(byCursor, items...)
	}
	if cursor != "" || !slices.Equal(byCursor, whole) || !slices.Equal(byOffset, whole) {
		r.t.Errorf("%s\nwhole: %v\nby cursor, then %q: %v\nby offset: %v", list, whole, cursor, byCursor, byOffset)
	}

	const huge = "limit=9223372036854775807&offset=9223372036854775807"
	if items, next, _ := fetchPage(r, list, huge); len(items) > 0 || next != "" {
		r.t.Errorf("%s has %v past its end", list, items)
	}
}

type rawItem string

func (i *rawItem) UnmarshalJSON(data []byte) error {
	*i = rawItem(data)
	return nil
}

func fetchPage(r *replica, list, query string) (items []string, next string, total int) {
	r.t.Helper()
	answer, header := r.send(adminToken, strings.Replace(list, "?", "?"+query+"&", 1))
	body, ok := strings.CutPrefix(answer, "200 ")
	if !ok {
		r.t.Fatalf("%s with %s: %s", list, query, answer)
	}

	var raw []rawItem
	if strings.HasPrefix(body, "[") {
		raw = parse[[]rawItem](r.t, body)
	} else {
		object := parse[struct{ Skills, Matches []rawItem }](r.t, body)
		raw = slices.Concat(object.Skills, object.Matches)
	}
	for _, item := range raw {
		items = append(items, string(item))
	}

	total, err := strconv.Atoi(header.Get("X-Total-Count"))
	testkit.Must(r.t, err)
	return items, header.Get("X-Next-Cursor"), total
}
