package cli

import (
	"fmt"
	"math"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
)

const (
	// progressDelay suppresses the bar for operations that finish quickly.
	progressDelay           = 400 * time.Millisecond
	progressRefreshInterval = 100 * time.Millisecond
	progressBarWidth        = 24
	progressLabelWidth      = 24
)

// A progressBar is drawn on stderr if stderr is a terminal, and is erased by stopRendering.
type progressBar struct {
	fractionBits atomic.Uint64
	stopSignal   chan struct{}
	renderer     sync.WaitGroup
}

func (c console) startProgressBar(label string) *progressBar {
	progress := &progressBar{stopSignal: make(chan struct{})}
	if term.IsTerminal(c.stderr.Fd()) && os.Getenv("TERM") != "dumb" {
		progress.renderer.Go(func() { progress.renderUntilStopped(c.stderr, label) })
	}
	return progress
}

// setFraction sets the completed fraction of the work. It is safe for concurrent use.
func (b *progressBar) setFraction(fraction float64) {
	b.fractionBits.Store(math.Float64bits(min(max(fraction, 0), 1)))
}

// stopRendering blocks until the bar is erased.
func (b *progressBar) stopRendering() {
	close(b.stopSignal)
	b.renderer.Wait()
}

func (b *progressBar) renderUntilStopped(terminal *os.File, label string) {
	startTime := time.Now()
	eraseSequence := ""
	for delay := progressDelay; ; delay = progressRefreshInterval {
		select {
		case <-b.stopSignal:
			_, _ = terminal.WriteString(eraseSequence)
			return
		case <-time.After(delay):
		}
		line := formatProgress(label, math.Float64frombits(b.fractionBits.Load()), time.Since(startTime))
		if width, _, err := term.GetSize(terminal.Fd()); err == nil && width > 1 {
			line = ansi.Truncate(line, width-1, "")
		}
		eraseSequence = "\r" + ansi.EraseLineRight
		_, _ = terminal.WriteString("\r" + line + ansi.EraseLineRight)
	}
}

func formatProgress(label string, fraction float64, elapsedTime time.Duration) string {
	filledWidth := int(fraction * progressBarWidth)
	barText := strings.Repeat("█", filledWidth) + strings.Repeat("░", progressBarWidth-filledWidth)
	line := fmt.Sprintf("%s  %s %3d%%  %v",
		ansi.Truncate(label, progressLabelWidth, "…"), barText, int(100*fraction), elapsedTime.Round(time.Second))
	remainingTime := time.Duration(float64(elapsedTime) * (1 - fraction) / max(fraction, 0.01))
	if fraction > 0.02 && remainingTime > time.Second {
		line += fmt.Sprintf(", about %v remaining", remainingTime.Round(time.Second))
	}
	return line
}
