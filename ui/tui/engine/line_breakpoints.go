package engine

import (
	"context"
	"errors"
	"slices"
	"strings"

	"schedlab/scenarios/analysis/debugger"
	"schedlab/sim"
)

// lineBreakpoints is the part of a breakpoint that stops at lines of a script.
type lineBreakpoints struct {
	locations []debugger.Breakpoint
	// runIndex is the run in which detector searches.
	runIndex int
	detector *debugger.HitDetector
}

// listLineBreakpoints returns nil if b is nil or a condition on the run.
func (b *breakpoint) listLineBreakpoints() []debugger.Breakpoint {
	if b == nil || b.lines == nil {
		return nil
	}
	return b.lines.locations
}

// usesScript reports whether a policy of the run at runIndex is the script at path.
func (d *document) usesScript(runIndex int, path string) bool {
	return slices.Contains(debugger.ListScriptPaths(d.session.Players()[runIndex].Scenario()), path)
}

// replaceLineBreakpoints sets locations in the most preferred run that uses one of their scripts. If there is no such
// run, it removes the line breakpoints.
func (c *controller) replaceLineBreakpoints(locations []debugger.Breakpoint) error {
	for _, runIndex := range c.listRunsByPreference() {
		if !slices.ContainsFunc(locations,
			func(candidate debugger.Breakpoint) bool { return c.document.usesScript(runIndex, candidate.Path) }) {
			continue
		}
		detector := debugger.NewHitDetector(locations)
		lines := &lineBreakpoints{locations: locations, runIndex: runIndex, detector: detector}
		run, err := c.getSession().Players()[runIndex].Scenario().StartRun(detector)
		if err != nil {
			return err
		}
		descriptions := make([]string, len(locations))
		for i, location := range locations {
			descriptions[i] = location.String()
		}
		c.breakpoint = &breakpoint{text: strings.Join(descriptions, ", "), lines: lines, run: run}
		return nil
	}
	if c.breakpoint.listLineBreakpoints() != nil {
		c.breakpoint = nil
	}
	return nil
}

// addLineBreakpoint parses locationText, and replaces any breakpoint on the same line.
func (c *controller) addLineBreakpoint(locationText string) error {
	var scriptPaths []string
	runIndexes := c.listRunsByPreference()
	for _, runIndex := range runIndexes {
		scriptPaths = append(scriptPaths, debugger.ListScriptPaths(c.getSession().Players()[runIndex].Scenario())...)
	}
	if activeCursor := c.debug.activeCursor; activeCursor != nil && activeCursor.state.Source != nil {
		scriptPaths = slices.Insert(scriptPaths, 0, activeCursor.state.Source.Path)
	}
	addedBreakpoint, err := debugger.ParseBreakpoint(locationText, scriptPaths)
	if err != nil {
		return err
	}
	if !c.document.usesScript(runIndexes[0], addedBreakpoint.Path) {
		c.debug.preferredPlayer = c.getSession().Players()[runIndexes[1]]
	}
	previousLocations := slices.Clone(c.breakpoint.listLineBreakpoints())
	otherLocations := slices.DeleteFunc(previousLocations, func(candidate debugger.Breakpoint) bool {
		return candidate.Path == addedBreakpoint.Path && candidate.Line == addedBreakpoint.Line
	})
	return c.replaceLineBreakpoints(append(otherLocations, addedBreakpoint))
}

// removeInvalidBreakpoint removes the cause of c.breakpoint.err.
func (c *controller) removeInvalidBreakpoint() {
	lines := c.breakpoint.lines
	c.breakpoint = nil
	if lines != nil {
		invalidIndex, _ := lines.detector.FindInvalidBreakpoint()
		c.postError(c.replaceLineBreakpoints(slices.Delete(slices.Clone(lines.locations), invalidIndex,
			invalidIndex+1)))
	}
}

// ToggleLineBreakpoint removes the breakpoints at Line of the debugger's script or, if that line has no breakpoint,
// sets a breakpoint.
type ToggleLineBreakpoint struct{ Line int }

func (r ToggleLineBreakpoint) applyToController(c *controller) error {
	activeCursor := c.debug.activeCursor
	if activeCursor == nil || activeCursor.state.Source == nil {
		return errors.New("a breakpoint on a line requires a script; ! sets a condition on the run")
	}
	source, previousLocations := activeCursor.state.Source, c.breakpoint.listLineBreakpoints()
	toggledBreakpoint := debugger.Breakpoint{Path: source.Path, Line: r.Line}
	toggledBreakpoint.Line = toggledBreakpoint.ResolveLine(source)
	if toggledBreakpoint.Line == 0 {
		return errors.New("no statement in a function is on or after this line")
	}
	locations := slices.DeleteFunc(slices.Clone(previousLocations), func(candidate debugger.Breakpoint) bool {
		return candidate.ResolveLine(source) == toggledBreakpoint.Line
	})
	if len(locations) == len(previousLocations) {
		locations = append(locations, toggledBreakpoint)
	}
	c.debug.preferredPlayer = c.getSession().Players()[activeCursor.runIndex]
	return c.replaceLineBreakpoints(locations)
}

// runToHitAtCurrentTime moves to the nearest hit of a line breakpoint at the current time, or returns
// debugger.ErrNoStop.
func (c *controller) runToHitAtCurrentTime(isBackward bool) error {
	runIndex, now := c.breakpoint.lines.runIndex, c.getSession().Now()
	if activeCursor := c.debug.activeCursor; activeCursor != nil && activeCursor.runIndex == runIndex {
		return c.moveDebugger(debugger.Motion{Kind: debugger.RunToHit, IsBackward: isBackward})
	}
	return c.openAtHit(now, isBackward)
}

// openAtHit opens the debugger at the first hit at hitTime or, if selectsLast is set, at the last hit.
func (c *controller) openAtHit(hitTime sim.Time, selectsLast bool) error {
	return c.openDebugger(c.breakpoint.lines.runIndex, func(ctx context.Context, cursor *debugger.Debugger) error {
		return cursor.OpenAt(ctx, hitTime, debugger.SelectHit(selectsLast))
	})
}
