package pane

import (
	"strconv"
	"strings"

	"schedlab/scenarios/quiz"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/widget"
)

const (
	captionMargin = 6
	// maxReservedCaptionRows bounds the rows that remain reserved for captions, so that the layout of the panes rarely
	// changes.
	maxReservedCaptionRows = 3
	// minPaneRows is the minimum height of the panes below a long caption.
	minPaneRows   = 10
	choiceSpacing = 3
)

// A captionRowKind selects the style of a row.
type captionRowKind uint8

const (
	textRow captionRowKind = iota
	verdictRow
	scoreRow
	choicesRow
)

// A captionRow is one screen row of the caption area.
type captionRow struct {
	kind captionRowKind
	text string
	// choiceIndexes lists the choices in a choicesRow.
	choiceIndexes []int
}

// layOutCaption returns the rows of narration for an area of width columns. If they exceed maxRowCount, it ignores the
// line breaks of the text.
func layOutCaption(narration *frame.Narration, width, maxRowCount int) []captionRow {
	width -= captionMargin
	buildRows := func(text string) []captionRow {
		rows := wrapCaptionRows(nil, verdictRow, narration.Verdict.Text, width)
		rows = wrapCaptionRows(rows, textRow, text, width)
		if narration.Question != nil {
			rows = append(rows, layOutChoices(narration.Question.Choices, width)...)
		}
		return wrapCaptionRows(rows, scoreRow, narration.ScoreText, width)
	}
	if rows := buildRows(narration.Text); len(rows) <= maxRowCount {
		return rows
	}
	return buildRows(strings.ReplaceAll(narration.Text, "\n", " "))
}

// wrapCaptionRows appends the lines of text to rows, each wrapped at width.
func wrapCaptionRows(rows []captionRow, kind captionRowKind, text string, width int) []captionRow {
	for line := range strings.Lines(text) {
		for _, wrappedLine := range canvas.WrapText(line, width) {
			rows = append(rows, captionRow{kind: kind, text: wrappedLine})
		}
	}
	return rows
}

// layOutChoices packs choices into rows of width columns, and wraps only between choices.
func layOutChoices(choices []string, width int) []captionRow {
	var rows []captionRow
	usedWidth := 0
	for choiceIndex, choice := range choices {
		choiceWidth := len("1 ") + canvas.MeasureWidth(choice)
		if len(rows) == 0 || usedWidth+choiceWidth > width {
			rows = append(rows, captionRow{kind: choicesRow})
			usedWidth = 0
		}
		lastRow := &rows[len(rows)-1]
		lastRow.choiceIndexes = append(lastRow.choiceIndexes, choiceIndex)
		usedWidth += choiceWidth + choiceSpacing
	}
	return rows
}

// MeasureCaptionHeight returns the height of the caption area at the top of body.
func MeasureCaptionHeight(currentFrame *frame.Frame, body canvas.Area) int {
	reservedRowCount := len(wrapCaptionRows(nil, textRow, currentFrame.Narration.LongestText, body.W-captionMargin))
	if currentFrame.Narration.HasCheckedQuestions {
		reservedRowCount++
	}
	maxRowCount := body.H - minPaneRows
	rowCount := len(layOutCaption(&currentFrame.Narration, body.W, maxRowCount))
	return min(max(rowCount, min(reservedRowCount, maxReservedCaptionRows)), maxRowCount)
}

// DrawCaption draws the current verdict, caption or question, and score. An expired caption is dimmed, because it may
// be out of date. A click on a choice calls selectChoice with its text.
func DrawCaption(ctx *widget.Context, area canvas.Area, selectChoice func(choice string)) {
	narration := &ctx.Frame.Narration
	rows := layOutCaption(narration, area.W, area.H)
	hasContinuation := narration.HasPendingCues && !narration.IsQuestion && !ctx.Frame.Status.IsPlaying
	for y, row := range rows[:min(len(rows), area.H)] {
		marker, textStyle := selectCaptionStyle(ctx, row.kind)
		if y > 0 && (narration.IsQuestion || row.kind == rows[y-1].kind) {
			marker.text = "▌"
		}
		area.SetCell(1, y, marker.text, marker.style)
		endX := area.DrawText(3, y, row.text, textStyle)
		for _, choiceIndex := range row.choiceIndexes {
			choice, startX := narration.Question.Choices[choiceIndex], endX
			endX = area.DrawText(endX, y, strconv.Itoa(choiceIndex+1), ctx.Theme.Accent.WithBold())
			endX = area.DrawText(endX+1, y, choice, ctx.Theme.Text)
			ctx.Mouse.AddClickTarget(area.Sub(startX, y, endX-startX, 1), func() { selectChoice(choice) })
			endX += choiceSpacing
		}
		if y == area.H-1 && len(rows) > area.H {
			area.SetCell(min(endX+1, area.W-1), y, "…", ctx.Theme.Faint)
		} else if hasContinuation && y == len(rows)-1 {
			area.SetCell(endX+1, y, "→", ctx.Theme.Accent)
		}
	}
}

func selectCaptionStyle(ctx *widget.Context, kind captionRowKind) (marker styledText, textStyle canvas.Style) {
	narration, colorTheme := &ctx.Frame.Narration, ctx.Theme
	switch {
	case kind == scoreRow:
		return styledText{"●", colorTheme.Accent}, colorTheme.Accent.WithBold()
	case narration.IsQuestion:
		return styledText{"?", colorTheme.Warning.WithBold()}, colorTheme.Warning.WithBold()
	case narration.IsExpired:
		return styledText{"▌", colorTheme.Border}, colorTheme.Faint
	case kind == textRow:
		return styledText{"▌", colorTheme.Accent}, colorTheme.Text.WithBold()
	case narration.Verdict.Outcome == quiz.Correct:
		return styledText{"✓", colorTheme.Success.WithBold()}, colorTheme.Success.WithBold()
	case narration.Verdict.Outcome == quiz.Incorrect:
		return styledText{"✗", colorTheme.Error.WithBold()}, colorTheme.Error.WithBold()
	}
	return styledText{"›", colorTheme.Warning.WithBold()}, colorTheme.Warning.WithBold()
}
