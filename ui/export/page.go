package export

import (
	_ "embed"
	"html/template"
	"slices"
	"strings"
	"sync"

	"schedlab/scenarios"
	"schedlab/scenarios/analysis/study"
	"schedlab/sim/format"
	"schedlab/ui/export/internal/svg"
)

const (
	// maxScenarioBytes is the size of the largest scenario whose TOML a report includes.
	maxScenarioBytes = 20_000
	maxNoticeCount   = 20
	// halfFigureWidth is the width at which two figures fit side by side.
	halfFigureWidth = ganttWidth/2 - 16
)

var (
	//go:embed page.html
	pageTemplateText string
	//go:embed exercise_page.html
	exerciseTemplateText string
	//go:embed page.css
	pageStyleSheet string
)

var ratingClasses = map[study.Rating]string{study.Best: "best", study.Better: "better", study.Worse: "worse"}

// loadPageTemplates parses the templates on its first call, so that commands that write no report do not parse them.
// html/template escapes markup; the function sanitizeText also replaces control characters in user text.
var loadPageTemplates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"sanitizeText":   format.SanitizeText,
		"joinStrings":    strings.Join,
		"splitAfter":     strings.SplitAfter,
		"getStyleSheet":  func() template.CSS { return template.CSS(pageStyleSheet) },
		"getRatingClass": func(rating study.Rating) string { return ratingClasses[rating] },
	}).Parse(pageTemplateText + exerciseTemplateText))
})

// pageCommon is the template data common to both reports: the header, the notices and the reproduction steps.
type pageCommon struct {
	Title, Subtitle, Description string
	Notices                      []string
	Command                      string
	InteractiveCommands          []timedCommand
	// ScenarioLines is nil if the scenario's TOML exceeds maxScenarioBytes.
	ScenarioLines []string
}

type timedCommand struct{ Time, Text string }

func newPageCommon(scenario *scenarios.Scenario, subtitle, command string, notices []string) pageCommon {
	if omittedCount := len(notices) - maxNoticeCount; omittedCount > 0 {
		summary := "And " + format.FormatCount(omittedCount, "more note") + "."
		notices = append(slices.Clone(notices[:maxNoticeCount]), summary)
	}
	page := pageCommon{
		Title: scenario.Title, Subtitle: subtitle, Description: scenario.About,
		Notices: notices, Command: command,
	}
	for _, event := range scenario.ListInteractiveEvents() {
		page.InteractiveCommands = append(page.InteractiveCommands,
			timedCommand{Time: scenario.Model.Clock.Format(event.At), Text: event.String()})
	}
	document := scenario.Document.Table
	if document.Has("files") {
		document = scenario.EmbedPolicyFiles(document.Without("files"))
	}
	if scenarioTOML := document.FormatTOML(); len(scenarioTOML) <= maxScenarioBytes {
		page.ScenarioLines = strings.Split(strings.TrimSpace(scenarioTOML), "\n")
	}
	return page
}

// A figure is an inline SVG image with a caption.
type figure struct {
	Caption string
	// SVG is inserted without escaping. Package svg has already escaped the user text in it.
	SVG template.HTML
}

// renderFigure calls drawContent on a new canvas of the given width. drawContent must set the canvas's height.
func renderFigure(caption string, width svg.Px, drawContent func(*svg.Canvas)) figure {
	canvas := &svg.Canvas{Width: width, Title: caption}
	drawContent(canvas)
	return figure{Caption: caption, SVG: template.HTML(canvas.String())}
}
