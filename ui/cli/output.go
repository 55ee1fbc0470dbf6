package cli

import (
	"io"
	"math"
	"os"
	"strings"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"schedlab/sim/format"
	"schedlab/ui/export"
)

// A console writes results to stdout, and diagnostics to stderr.
type console struct{ stdout, stderr *os.File }

// writeStderr ignores write errors, because there is no other stream to report them on.
func (c console) writeStderr(lines ...string) { _, _ = io.WriteString(c.stderr, joinLines(lines...)) }

func (c console) printNotices(notices ...string) {
	for _, notice := range notices {
		c.writeStderr("note: " + notice)
	}
}

func (c console) printText(outputText string) error {
	_, err := io.WriteString(c.stdout, outputText)
	return err
}

func (c console) printJSON(document any) error { return export.WriteJSON(c.stdout, document) }

func (c console) hasTerminal() bool {
	return term.IsTerminal(c.stdout.Fd()) && os.Getenv("TERM") != "dumb"
}

func (c console) detectColorProfile() colorprofile.Profile {
	profile := colorprofile.Detect(c.stdout, os.Environ())
	switch {
	case os.Getenv("NO_COLOR") != "":
		return min(profile, colorprofile.ASCII)
	case profile == colorprofile.ANSI256 && os.Getenv("COLORTERM") == "truecolor":
		return colorprofile.TrueColor // tmux forwards 24-bit colors, or quantizes them itself.
	default:
		return profile
	}
}

// alignAllLeft is the firstRightAlignedIndex argument of formatColumns for a table without numeric columns.
const alignAllLeft = math.MaxInt

// formatColumns pads the cells of rows to equal widths. Columns from firstRightAlignedIndex on are right-aligned.
func formatColumns(rows [][]string, firstRightAlignedIndex int) string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(format.SanitizeText(cell)))
		}
	}
	var outputText strings.Builder
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			cell = format.SanitizeText(cell)
			padding := strings.Repeat(" ", widths[i]-ansi.StringWidth(cell))
			if i >= firstRightAlignedIndex {
				line += padding + cell + "  "
			} else {
				line += cell + padding + "  "
			}
		}
		outputText.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return outputText.String()
}

// joinLines sanitizes each line, so that users' text cannot add line breaks, and terminates it with a newline.
func joinLines(lines ...string) string {
	var outputText strings.Builder
	for _, line := range lines {
		outputText.WriteString(format.SanitizeText(line) + "\n")
	}
	return outputText.String()
}
