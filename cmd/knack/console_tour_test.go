//go:build unix

package main

import (
	"flag"
	"path/filepath"
	"testing"

	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/testkit/browser"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of every page of the console")

// A tour is a browser on a gateway.
type tour struct {
	browser.Tab
	*replica
	t *testing.T
}

// startTour starts a gateway whose home has some files, and signs a Chromium in as an admin.
func startTour(t *testing.T, files testkit.Files) tour { return signIn(t, browser.Open(t), files) }

func signIn(t *testing.T, tab browser.Tab, files testkit.Files) tour {
	c := tour{Tab: tab, replica: serve(t, testkit.Dir(t, files), nil), t: t}
	c.Go(c.url)
	c.Type("#token", adminToken)
	c.Follow("button")
	return c
}

func (c tour) open(page string) { c.Go(c.url + "/console/agents/" + page) }

// stop waits for a page to say some things. The page must then fit a phone, and have no serious fault of
// accessibility in either theme.
func (c tour) stop(name string, parts ...string) {
	c.t.Helper()
	c.Sees(parts...)
	if !c.IsChromium() {
		return
	}

	c.Resize(320, 1000, "dark")
	const overflow = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
	if extra := c.Eval(overflow); extra != "0" {
		c.t.Errorf("%s is %s pixels too wide for a phone", name, extra)
	}
	if faults := c.AccessibilityFaults("color-contrast", "scrollable-region-focusable"); faults != "" {
		c.t.Errorf("%s, dark and on a phone:\n%s", name, faults)
	}

	if *screenshots != "" {
		c.Resize(360, 1000, "light")
		c.Photograph(filepath.Join(*screenshots, name+"-narrow.png"))
		for _, theme := range []string{"dark", "light"} {
			c.Resize(1280, 1000, theme)
			c.Photograph(filepath.Join(*screenshots, name+"-"+theme+".png"))
		}
	}

	c.Resize(1280, 1000, "light")
	if faults := c.AccessibilityFaults(); faults != "" {
		c.t.Errorf("%s:\n%s", name, faults)
	}
}
