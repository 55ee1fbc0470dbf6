package pane

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"schedlab/scenarios/analysis/debugger"
	"schedlab/sim/format"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/widget"
)

// A Debugger replaces all other panes while Frame.Debugger is set:
//
//	chart of the plan so far | print output
//	source                   | call stack, variables
//	decisions
type Debugger struct {
	host             Host
	toggleBreakpoint func(line int)
	source           sourceView
	variablesScroll  widget.ScrollOffset
}

// NewDebugger returns a pane that calls toggleBreakpoint for a click on a line number.
func NewDebugger(host Host, toggleBreakpoint func(line int)) *Debugger {
	return &Debugger{host: host, toggleBreakpoint: toggleBreakpoint}
}

// GetCursorLine returns the source line at the cursor, which each motion resets to the current line.
func (d *Debugger) GetCursorLine(debuggerState *frame.Debugger) int {
	d.source.followState(debuggerState)
	return d.source.cursorLine
}

// MoveCursor moves the cursor down by lineCount, which may be negative.
func (d *Debugger) MoveCursor(debuggerState *frame.Debugger, lineCount int) {
	d.source.cursorLine = min(max(d.GetCursorLine(debuggerState)+lineCount, 1), len(d.source.lines))
}

// ScrollVariables moves the variables by rowCount rows. A positive rowCount scrolls down.
func (d *Debugger) ScrollVariables(rowCount int) { d.variablesScroll.Scroll(rowCount) }

// Draw requires ctx.Frame.Debugger.
func (d *Debugger) Draw(ctx *widget.Context, body canvas.Area) {
	const minSourceHeight, minSideWidth, maxSideWidth = 6, 24, 60
	debuggerState := ctx.Frame.Debugger
	laneCount := ctx.Frame.Runs[debuggerState.RunIndex].VisibleLaneCount
	chartRowCount := max(body.H/3-ChartOverheadHeight, 2)
	if debuggerState.Source == nil {
		chartRowCount = body.H*2/3 - ChartOverheadHeight
	}
	if laneCount <= chartRowCount && !ctx.Frame.HasResources() {
		chartRowCount = laneCount * min(chartRowCount/laneCount, 4)
	}
	chartArea, lowerArea := body.SplitTop(chartRowCount + ChartOverheadHeight)
	if debuggerState.Source == nil {
		drawChart(ctx, chartArea, chartRowCount, debuggerState.RunIndex, d.host, false)
		drawDecisions(ctx, lowerArea)
		return
	}
	leftWidth := body.W - min(max(body.W*3/8, minSideWidth), maxSideWidth)
	if output := listOutputLines(debuggerState); len(output) > 0 ||
		strings.Contains(debuggerState.Source.Text, "print(") {
		var outputArea canvas.Area
		chartArea, outputArea = chartArea.SplitLeft(leftWidth)
		drawOutput(ctx, outputArea, output)
	}
	drawChart(ctx, chartArea, chartRowCount, debuggerState.RunIndex, d.host, false)
	decisionsHeight := max(body.H/5, 4, 2+len(wrapLastEntry(debuggerState, body.W)))
	codeArea, decisionsArea := lowerArea.SplitTop(max(lowerArea.H-decisionsHeight, min(minSourceHeight, lowerArea.H-3)))
	sourceArea, sideArea := codeArea.SplitLeft(leftWidth)
	d.drawSource(ctx, sourceArea)
	d.drawStackAndVariables(ctx, sideArea)
	drawDecisions(ctx, decisionsArea)
}

// splitFailure returns the first line of the error at the stop of debuggerState, and the lines of its traceback.
func splitFailure(debuggerState *frame.Debugger) (message string, traceback []string) {
	if debuggerState.Stop.Kind != debugger.AtFailure {
		return "", nil
	}
	lines := strings.Split(debuggerState.Summary.Err.Error(), "\n")
	return lines[0], lines[1:]
}

func listOutputLines(debuggerState *frame.Debugger) []string {
	_, traceback := splitFailure(debuggerState)
	// The lines of carets are meaningless after wrapping.
	traceback = slices.DeleteFunc(traceback, func(line string) bool { return strings.Trim(line, " ^~") == "" })
	return slices.Concat(debuggerState.Output, traceback)
}

// drawOutput draws the last rows of lines, with their indentation.
func drawOutput(ctx *widget.Context, box canvas.Area, lines []string) {
	interior := ctx.DrawBox(box, "Output", false).InsetRegion(1, 0)
	var rows []string
	for _, line := range lines[max(len(lines)-interior.H, 0):] {
		rows = append(rows, strings.Split(ansi.Wrap(format.SanitizeText(line), interior.W, ""), "\n")...)
	}
	for y, row := range rows[max(len(rows)-interior.H, 0):] {
		interior.DrawText(0, y, row, ctx.Theme.Text)
	}
}

// decisionTextX is the column of a decision's text in the interior of its box.
const decisionTextX = 3

// wrapLastEntry returns the rows of the error or of the last decision, in a box of boxWidth columns.
func wrapLastEntry(debuggerState *frame.Debugger, boxWidth int) []string {
	entryText, _ := splitFailure(debuggerState)
	if entryText == "" && len(debuggerState.Decisions) > 0 {
		entryText = formatDecision(debuggerState.Decisions[len(debuggerState.Decisions)-1])
	}
	return canvas.WrapText(entryText, boxWidth-4-decisionTextX)
}

func formatDecision(decision frame.Decision) string { return decision.Job.ID + ": " + decision.Text }

func formatDecisionsTitle(currentFrame *frame.Frame) string {
	debuggerState, title := currentFrame.Debugger, "Inside the pass"
	if currentFrame.HasComparison() {
		title += " of " + currentFrame.Runs[debuggerState.RunIndex].Policy
	}
	title += " at " + currentFrame.Clock().Format(debuggerState.Summary.At) + ": "
	if debuggerState.Stop.Kind == debugger.AtDecision {
		return title + fmt.Sprintf("decision %s of %s",
			format.GroupThousands(debuggerState.Stop.DecisionCount),
			format.GroupThousands(debuggerState.Summary.DecisionCount))
	}
	if debuggerState.Summary.DecisionCount == 0 {
		return title + "no decisions"
	}
	return title + format.GroupThousands(debuggerState.Stop.DecisionCount) + " of " +
		format.FormatCount(debuggerState.Summary.DecisionCount, "decision") + " so far"
}

// drawDecisions draws the decisions up to the stop, followed by its error. It wraps only the last entry.
func drawDecisions(ctx *widget.Context, box canvas.Area) {
	debuggerState, colorTheme := ctx.Frame.Debugger, ctx.Theme
	interior := ctx.DrawBox(box, formatDecisionsTitle(ctx.Frame), debuggerState.Source == nil).InsetRegion(1, 0)
	if ctx.Frame.HasComparison() {
		otherPolicy := ctx.Frame.Runs[1-debuggerState.RunIndex].Policy
		box.DrawTextRight(box.W-2, box.H-1, " tab debugs "+otherPolicy+" ", colorTheme.Faint)
	}
	lastRows, decisions := wrapLastEntry(debuggerState, box.W), debuggerState.Decisions
	earlierCount := max(len(decisions)-1, 0)
	marker, style := " ", colorTheme.Text
	switch debuggerState.Stop.Kind {
	case debugger.AtFailure:
		marker, style, earlierCount = "✗", colorTheme.Error, len(decisions)
	case debugger.AtDecision:
		marker, style = "▸", colorTheme.Text.WithBold()
	default:
	}
	lastY := min(earlierCount, max(interior.H-len(lastRows), 0))
	for y, decision := range decisions[earlierCount-lastY:] {
		ctx.DrawJobSwatch(interior.Sub(0, y, interior.W, 1), decision.Job, 0)
		if y < lastY {
			interior.DrawText(decisionTextX, y, formatDecision(decision), colorTheme.Faint)
		}
	}
	interior.SetCell(0, lastY, marker, style)
	for y, row := range lastRows {
		interior.DrawText(decisionTextX, lastY+y, row, style)
	}
}
