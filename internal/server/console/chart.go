package console

import (
	"slices"
	"time"

	"github.com/knack/knack/internal/text"
)

// The chart's measures, in the units of its SVG.
const (
	chartHeight = 48
	barPitch    = 10
	minBar      = 2 // the height of a day without loads
)

// A chart has one bar for the loads of a skill on each day.
type chart struct {
	Bars  []bar
	Total int
}

type bar struct {
	X, Y, Height int64
	Empty        bool
	Label        string
}

// newChart takes the loads of at least one day, with today's last.
func newChart(daily []int64) chart {
	most := max(1, slices.Max(daily))
	today := time.Now().UTC()

	var c chart
	for i, loads := range daily {
		height := minBar + (chartHeight-minBar)*loads/most
		day := today.AddDate(0, 0, i+1-len(daily))

		c.Total += int(loads)
		c.Bars = append(c.Bars, bar{
			X:      int64(i) * barPitch,
			Y:      chartHeight - height,
			Height: height,
			Empty:  height == minBar,
			Label:  day.Format("2 Jan: ") + text.Count(int(loads), "load"),
		})
	}
	return c
}
