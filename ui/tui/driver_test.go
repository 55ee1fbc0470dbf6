package tui

import (
	"os"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"schedlab/internal/testkit"
	"schedlab/sim"
	"schedlab/ui/tui/engine"
)

// labScenario is the scenario of most tests. At 0:20, B is reserved, C is backfilled, and D would delay B.
const labScenario = `
title = "Lab"
job = [
  { id = "A", submit = 0, nodes = 4, runtime = 100, limit = 100, user = "astro" },
  { id = "B", submit = 5, nodes = 7, runtime = 60, limit = 60, user = "bio" },
  { id = "C", submit = 10, nodes = 1, runtime = 60, limit = 60, user = "astro" },
  { id = "D", submit = 20, nodes = 2, runtime = 90, limit = 90, user = "bio" },
]
[machine]
nodes = 8
`

// A driver sends input to a Model, and checks its screen.
type driver struct {
	t     *testing.T
	model *Model
}

// openWorkbench opens the TOML text scenarioText, paused at startTime, on a screen of 120×36 without colours.
func openWorkbench(t *testing.T, scenarioText string, startTime sim.Time) driver {
	t.Helper()
	options := Options{At: startTime, Width: 120, Height: 36, Profile: colorprofile.NoTTY}
	model, err := New(t.Context(), testkit.ParseScenario(t, scenarioText), options)
	testkit.RequireNoError(t, err)
	return driver{t, model}
}

// pressKeys sends each of keys as one key if it is the name of a key, and otherwise as a sequence of characters.
func (d driver) pressKeys(keys ...string) driver {
	for _, key := range keys {
		if namedKey, isNamed := parseKeyName(key); isNamed {
			d.model.Update(namedKey)
			continue
		}
		for _, character := range key {
			d.model.Update(tea.KeyPressMsg{Code: character, Text: string(character)})
		}
	}
	return d
}

func (d driver) runCommand(commandText string) driver { return d.pressKeys(":"+commandText, "enter") }

func (d driver) pasteText(text string) driver {
	d.model.Update(tea.PasteMsg{Content: text})
	return d
}

func (d driver) clickAt(x, y int) driver {
	d.model.Update(tea.MouseClickMsg{X: x, Y: y, Button: tea.MouseLeft})
	return d
}

func (d driver) resizeScreen(width, height int) driver {
	d.model.Update(tea.WindowSizeMsg{Width: width, Height: height})
	return d
}

// applyRequest submits a request that no key produces, and waits for its frame.
func (d driver) applyRequest(request engine.Request) driver {
	d.t.Helper()
	d.model.submitRequest(request)
	testkit.RequireNoError(d.t, d.model.waitUntilIdle())
	return d
}

func (d driver) getScreen() string { return d.model.View().Content }

func (d driver) assertContains(expectedTexts ...string) driver {
	d.t.Helper()
	for _, expectedText := range expectedTexts {
		if !strings.Contains(d.getScreen(), expectedText) {
			d.t.Fatalf("expected %q on the screen:\n%s", expectedText, d.getScreen())
		}
	}
	return d
}

func (d driver) assertOmits(unexpectedTexts ...string) driver {
	d.t.Helper()
	for _, unexpectedText := range unexpectedTexts {
		if strings.Contains(d.getScreen(), unexpectedText) {
			d.t.Fatalf("unexpected %q on the screen:\n%s", unexpectedText, d.getScreen())
		}
	}
	return d
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	testkit.RequireNoError(t, os.WriteFile(path, []byte(content), 0o644))
}
