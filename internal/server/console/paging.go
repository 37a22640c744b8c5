package console

import (
	"strconv"

	"github.com/knack/knack/internal/api"
)

// pageSize is how many rows most lists show at once.
const pageSize = 50

// A pager is a place in a long list.
type pager struct {
	First, Last, Total int
	Previous, Next     string // links, or "" at either end
}

// paging asks for the page whose number, counted from 1, is in a parameter of the address.
func (r *request) paging(param string, size int) api.Paging {
	before := max(int(r.number(param))-1, 0)
	return api.Paging{Offset: before * size, Limit: size}
}

// pager places the page that was asked for in a list of a total length.
func (r *request) pager(param string, asked api.Paging, total int) pager {
	current := asked.Offset/asked.Limit + 1
	last := max(total-1, 0)/asked.Limit + 1

	p := pager{First: min(asked.Offset+1, total), Last: min(asked.Offset+asked.Limit, total), Total: total}
	if current > 1 {
		p.Previous = r.linkToPage(param, min(current-1, last))
	}
	if current < last {
		p.Next = r.linkToPage(param, current+1)
	}
	return p
}

func (r *request) linkToPage(param string, number int) string {
	query := withoutOutcome(*r.req.URL).Query()
	query.Set(param, strconv.Itoa(number))
	return "?" + query.Encode()
}

// callPage is call for a route that lists something. Asked is the paging that the input holds.
func callPage[In, Out any](r *request, route *api.Route[In, Out], in In, asked api.Paging) (Out, pager, error) {
	out, page, err := route.CallPage(r.req.Context(), r.client(), in)
	return out, r.pager("page", asked, page.Total), err
}

// paginate pages a list that is only part of a route's answer, such as the lines of a file.
func paginate[T any](r *request, size int, all []T) ([]T, pager) {
	asked := r.paging("page", size)
	part, _ := api.Cut(asked, all)
	return part, r.pager("page", asked, len(all))
}
