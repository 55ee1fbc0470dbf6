package pane

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"schedlab/internal/tracing"
	"schedlab/scenarios/analysis/debugger"
	"schedlab/sim/format"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/theme"
	"schedlab/ui/tui/widget"
)

// A sourceView stores the lines of a script, and their visible range. Line numbers start at 1.
type sourceView struct {
	source *tracing.Source
	lines  []string
	// hasWideIndent is set if no block is indented by fewer than 4 columns.
	hasWideIndent bool
	// revision is the frame.Debugger.Revision at which cursorLine was last reset.
	revision              int
	cursorLine, firstLine int
}

var narrowIndentPattern = regexp.MustCompile(`(?m)^ {1,3}[^ #\r\n]`)

var sourceNormalizer = strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n", "\t", "    ")

// followState loads the source of debuggerState, and moves the cursor to the current line after a motion.
func (v *sourceView) followState(debuggerState *frame.Debugger) {
	if debuggerState.Source != v.source && debuggerState.Source != nil {
		v.source = debuggerState.Source
		v.lines = strings.Split(strings.TrimSuffix(sourceNormalizer.Replace(v.source.Text), "\n"), "\n")
		v.hasWideIndent = !narrowIndentPattern.MatchString(v.source.Text)
	}
	if line := debuggerState.GetSelectedFrame().Line; debuggerState.Revision != v.revision && line > 0 {
		v.cursorLine = line
	}
	v.revision, v.cursorLine = debuggerState.Revision, min(max(v.cursorLine, 1), len(v.lines))
}

// getLineText returns the text of line for a box of boxWidth columns. In a narrow box, it halves a wide indentation.
func (v *sourceView) getLineText(line, boxWidth int) string {
	const minWidthForFullIndent = 64
	code := v.lines[line-1]
	if v.hasWideIndent && boxWidth < minWidthForFullIndent {
		indentWidth := len(code) - len(strings.TrimLeft(code, " "))
		return code[indentWidth/2:]
	}
	return code
}

// scrollToCursor scrolls so that the cursor and a margin around it are within lineCount lines.
func (v *sourceView) scrollToCursor(lineCount int) {
	margin := min((lineCount-1)/2, 3)
	v.firstLine = min(max(v.firstLine, v.cursorLine+margin-lineCount+1), v.cursorLine-margin)
	v.firstLine = max(min(v.firstLine, len(v.lines)-lineCount+1), 1)
}

func formatSourceTitle(debuggerState *frame.Debugger) string {
	title := filepath.Base(debuggerState.Source.Path)
	if line := debuggerState.GetSelectedFrame().Line; line > 0 {
		title += ":" + strconv.Itoa(line)
	}
	switch stop := debuggerState.Stop; {
	case stop.Kind == debugger.AtFailure:
		return title + " · error"
	case len(debuggerState.Frames) == 0:
		return title + " · not executing"
	case stop.IsHit:
		return title + " · breakpoint"
	case stop.Kind == debugger.AtReturn:
		return title + " · returns"
	case stop.Kind == debugger.AtDecision:
		return title + " · decision"
	}
	return title
}

// drawSource draws the script with the current line highlighted. Only the line at the cursor is wrapped.
func (d *Debugger) drawSource(ctx *widget.Context, box canvas.Area) {
	debuggerState, view := ctx.Frame.Debugger, &d.source
	view.followState(debuggerState)
	interior := ctx.DrawBox(box, formatSourceTitle(debuggerState), true)
	progress := " step " + format.GroupThousands(debuggerState.Stop.Index+1) + " of " +
		format.GroupThousands(debuggerState.Summary.StopCount) + " "
	progressX := box.DrawTextRight(box.W-2, box.H-1, progress, ctx.Theme.Faint)
	if hint := " b break · c continue "; progressX > canvas.MeasureWidth(hint)+2 && debuggerState.Summary.HasLines {
		box.DrawText(2, box.H-1, hint, ctx.Theme.Faint)
	}
	ctx.Mouse.AddWheelTarget(box, func(direction int) { d.MoveCursor(debuggerState, 2*direction) })

	gutterWidth := len(strconv.Itoa(len(view.lines))) + 3
	cursorRows := wrapSourceLine(view.getLineText(view.cursorLine, box.W), interior.W-gutterWidth)
	cursorRows = cursorRows[:min(len(cursorRows), max(interior.H/2, 1))]
	view.scrollToCursor(interior.H - len(cursorRows) + 1)
	for line, y := view.firstLine, 0; line <= len(view.lines) && y < interior.H; line++ {
		rows := []string{view.getLineText(line, box.W)}
		if line == view.cursorLine {
			rows = cursorRows
		}
		gutter, code := interior.Sub(0, y, interior.W, len(rows)).SplitLeft(gutterWidth)
		drawSourceLine(ctx, gutter, code, line, rows, line == view.cursorLine)
		ctx.Mouse.AddClickTarget(gutter, func() { d.toggleBreakpoint(line) })
		y += len(rows)
	}
}

// wrapSourceLine breaks line into rows of at most width columns, at spaces where possible, and indents the later rows.
func wrapSourceLine(line string, width int) []string {
	if canvas.MeasureWidth(line) <= width {
		return []string{line}
	}
	code := strings.TrimLeft(format.SanitizeText(line), " ")
	indentWidth := min(len(line)-len(strings.TrimLeft(line, " ")), width/2)
	rows := strings.Split(ansi.Wrap(code, max(width-indentWidth-2, 2), ""), "\n")
	for i := range rows {
		rows[i] = strings.Repeat(" ", indentWidth+2*min(i, 1)) + rows[i]
	}
	return rows
}

func drawSourceLine(ctx *widget.Context, gutter, code canvas.Area, line int, rows []string, hasCursor bool) {
	debuggerState, colorTheme := ctx.Frame.Debugger, ctx.Theme
	numberStyle, isCurrent := colorTheme.Faint, line == debuggerState.GetSelectedFrame().Line
	switch {
	case isCurrent:
		numberStyle = colorTheme.Selected
		if debuggerState.Stop.Kind == debugger.AtFailure {
			numberStyle.Fg = colorTheme.Error.Fg
		}
		gutter.Fill(" ", numberStyle)
		code.Fill(" ", numberStyle)
		gutter.SetCell(1, 0, "▸", numberStyle)
	case hasCursor:
		numberStyle = colorTheme.Accent.WithBold()
		gutter.SetCell(1, 0, "·", numberStyle)
	}
	gutter.DrawTextRight(gutter.W-1, 0, strconv.Itoa(line), numberStyle)
	if slices.Contains(debuggerState.BreakpointLines, line) {
		gutter.SetCell(0, 0, "●", colorTheme.Error.WithBackground(numberStyle.Bg))
	}
	for y, row := range rows {
		if isCurrent {
			code.DrawText(0, y, row, numberStyle)
		} else {
			drawHighlightedCode(colorTheme, code.Sub(0, y, code.W, 1), row)
		}
	}
}

// tokenPattern matches a comment, a string or a keyword of Starlark or Python.
var tokenPattern = regexp.MustCompile(`#.*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\b(?:and|break|class|continue|def|` +
	`elif|else|except|for|from|if|import|in|lambda|not|or|pass|raise|return|try|while|with)\b`)

func drawHighlightedCode(colorTheme *theme.Theme, row canvas.Area, code string) {
	const maxBytesPerColumn = 8
	code = code[:min(len(code), maxBytesPerColumn*row.W)]
	row.DrawText(0, 0, code, colorTheme.Text)
	for _, bounds := range tokenPattern.FindAllStringIndex(code, -1) {
		token, style := code[bounds[0]:bounds[1]], colorTheme.Accent
		switch token[0] {
		case '#':
			style = colorTheme.Faint
		case '"', '\'':
			style = colorTheme.Success
		}
		tokenArea := row.Sub(canvas.MeasureWidth(code[:bounds[0]]), 0, canvas.MeasureWidth(token), 1)
		tokenArea.TransformStyles(func(canvas.Style) canvas.Style { return style })
	}
}
