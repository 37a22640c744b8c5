package console

import (
	"strconv"

	"github.com/knack/knack/internal/api"
)

// A pager is a place in a long list.
type pager struct {
	First, Last, Total int
	Previous, Next     string // links, or "" at either end
}

// paging asks for the page whose number, from 1, is in a field of the address.
func (v *visit) paging(field string, size int) api.Paging {
	before := max(int(v.number(field))-1, 0)
	return api.Paging{Offset: before * size, Limit: size}
}

func (v *visit) pager(field string, asked api.Paging, total int) pager {
	end := asked.Offset + asked.Limit
	current := asked.Offset/asked.Limit + 1
	last := max(total-1, 0)/asked.Limit + 1

	p := pager{First: min(asked.Offset+1, total), Last: min(end, total), Total: total}
	if current > 1 {
		p.Previous = v.linkToPage(field, min(current-1, last))
	}
	if current < last {
		p.Next = v.linkToPage(field, current+1)
	}
	return p
}

func (v *visit) linkToPage(field string, number int) string {
	query := v.r.URL.Query()
	query.Set(field, strconv.Itoa(number))
	return "?" + query.Encode()
}

// callPage is call for a list. Asked is the paging that the input holds.
func callPage[In, Out any](v *visit, route *api.Route[In, Out], in In, asked api.Paging) (out Out, p pager) {
	if v.err != nil {
		return out, p
	}
	var page api.Page
	out, page, v.err = route.CallPage(v.r.Context(), v.client(), in)
	return out, v.pager("page", asked, page.Total)
}

// paged is callPage for a list that is only part of an answer, such as the lines of a file.
func paged[T any](v *visit, size int, all []T) ([]T, pager) {
	asked := v.paging("page", size)
	part, _ := api.Cut(asked, all)
	return part, v.pager("page", asked, len(all))
}
