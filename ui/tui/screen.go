package tui

import (
	"fmt"
	"slices"

	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/pane"
	"schedlab/ui/tui/theme"
	"schedlab/ui/tui/widget"
)

// The minimum size of the terminal.
const minWidth, minHeight = 60, 18

// A screen stores the terminal's properties, and the result of the most recent drawing.
type screen struct {
	options       Options
	width, height int
	theme         *theme.Theme
	canvas        canvas.Canvas
	encoder       canvas.Encoder
	mouse         widget.MouseRouter
	lines         []string
}

func newScreen(options Options) screen {
	createdScreen := screen{options: options, encoder: canvas.Encoder{Profile: options.Profile, ASCII: options.ASCII}}
	createdScreen.setSize(options.Width, options.Height)
	createdScreen.setBackground(options.Theme != "light", 0)
	return createdScreen
}

func (s *screen) setSize(width, height int) {
	s.width, s.height = min(width, MaxSize), min(height, MaxSize)
}

// setBackground selects the theme. background is zero if the terminal has not reported it.
func (s *screen) setBackground(isDark bool, background canvas.Color) {
	s.theme = theme.New(s.options.Profile, isDark, background)
}

// drawScreen draws the current frame, sends the query of the visible components to the engine, and returns it.
func (m *Model) drawScreen() frame.Query {
	modelScreen := &m.screen
	area := modelScreen.canvas.Reset(modelScreen.width, modelScreen.height)
	modelScreen.mouse.ClearTargets()
	ctx := &widget.Context{Theme: modelScreen.theme, Frame: m.frame, Mouse: &modelScreen.mouse}
	if area.W < minWidth || area.H < minHeight {
		sizeMessage := fmt.Sprintf("The terminal is %d×%d, and schedlab needs %d×%d. Enlarge it, or press q.",
			area.W, area.H, minWidth, minHeight)
		ctx.NewFlowLayout(area, 0).AddText(sizeMessage, modelScreen.theme.Text)
	} else {
		m.drawComponents(ctx, area)
		if modelScreen.options.Theme != "" && modelScreen.theme.CanBlend() {
			area.TransformStyles(modelScreen.theme.FillDefaultColors)
		}
	}
	modelScreen.lines = modelScreen.encoder.Encode(&modelScreen.canvas)
	m.client.engine.SetQuery(ctx.Query)
	return ctx.Query
}

func (m *Model) drawComponents(ctx *widget.Context, area canvas.Area) {
	header, belowHeader := area.SplitTop(2)
	pane.DrawHeader(ctx, header, componentHost{m})
	if m.frame.HasSession() {
		body, _ := belowHeader.SplitTop(belowHeader.H - 1)
		ctx.CaptionHeight = pane.MeasureCaptionHeight(m.frame, body)
		caption, body := body.SplitTop(ctx.CaptionHeight)
		pane.DrawCaption(ctx, caption, func(choice string) { m.runCommand(answerPrefix + choice) })
		m.layout.drawPanes(ctx, body, area.W >= largeScreenWidth && area.H >= largeScreenHeight)
		ctx.LowerPaneHeight = m.layout.lowerHeight
	}
	drawFooter(ctx, area.Sub(0, area.H-1, area.W, 1))
	if m.dialog != nil {
		ctx.Mouse.ClearTargets()
		m.dialog.Draw(ctx, belowHeader)
	}
	hidesRunError := m.dialog != nil || m.frame.Debugger != nil
	pane.DrawMessage(ctx, belowHeader, m.status.selectMessage(m.frame, m.input.countDeferredKeys(), hidesRunError))
}

// drawFooter draws the filter at the right of row, and the key hints in the remaining width.
func drawFooter(ctx *widget.Context, row canvas.Area) {
	const minHintsWidth = 20
	_, filterArea := row.SplitLeft(minHintsWidth)
	hintsArea, _ := row.SplitLeft(minHintsWidth + ctx.DrawFilterLabel(filterArea))
	ctx.DrawKeyHints(hintsArea, listKeyHints(ctx.Frame, hintsArea.W)...)
}

// listKeyHints returns the hints that fit in width. It always includes the hints for help and quit.
func listKeyHints(currentFrame *frame.Frame, width int) []widget.KeyHint {
	requiredHints := []widget.KeyHint{{Key: "?", Action: "help"}, {Key: "q", Action: "quit"}}
	var hints []widget.KeyHint
	switch {
	case !currentFrame.HasSession():
	case currentFrame.Debugger != nil:
		hints = listDebuggerHints(currentFrame)
	case currentFrame.Narration.IsQuestion:
		hints = listQuestionHints(currentFrame)
	default:
		if currentFrame.Filter.Text != "" && currentFrame.Selection.JobID == "" {
			hints = append(hints, widget.KeyHint{Key: "esc", Action: "clear filter"})
		}
		for _, keyAction := range listActions() {
			if hint := keyAction.selectHint(currentFrame.Status.IsPlaying); hint != "" {
				hints = append(hints, widget.KeyHint{Key: formatKeyName(keyAction.keys[0]), Action: hint})
			}
		}
	}
	for len(hints) > 0 && widget.MeasureHintsWidth(slices.Concat(hints, requiredHints)) > width {
		hints = hints[:len(hints)-1]
	}
	return slices.Concat(hints, requiredHints)
}
