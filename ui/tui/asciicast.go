package tui

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"schedlab/scenarios"
	"schedlab/ui/tui/engine"
)

const (
	asciicastFrameInterval = time.Second / 10
	// MaxAsciicastDuration is the longest playback that RecordAsciicast accepts.
	MaxAsciicastDuration = time.Hour
)

// RecordAsciicast plays scenario unattended on a virtual clock, without a terminal. It passes each caption to
// onCaption and, unless output is nil, writes the screens to output in the asciicast v2 format.
func RecordAsciicast(
	ctx context.Context, scenario *scenarios.Scenario, options Options, onCaption func(string), output io.Writer,
) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if output == nil {
		// With an empty screen, no chart is queried.
		output = io.Discard
		options.Width, options.Height = 0, 0
	}
	model := newHeadlessModel(ctx, scenario, options, true)
	model.onCaption = onCaption
	if err := model.finishOpening(true); err != nil {
		return err
	}
	writer := newAsciicastWriter(output, model.screen.width, model.screen.height, model.frame.Scenario.Title)
	var elapsedTime time.Duration
	for ; model.frame.Status.IsPlaying && writer.err == nil; elapsedTime += asciicastFrameInterval {
		if elapsedTime > MaxAsciicastDuration {
			return errors.New("playback would exceed one hour; set a higher speed, or speed auto")
		}
		writer.writeScreen(elapsedTime, model.screen.lines)
		model.submitRequest(engine.AdvancePlayback{Elapsed: asciicastFrameInterval})
		if err := model.waitUntilIdle(); err != nil {
			return err
		}
	}
	writer.writeScreen(elapsedTime, model.screen.lines)
	writer.writeOutput(elapsedTime+2*time.Second, fmt.Sprintf("\x1b[%d;1H\x1b[?25h\r\n", model.screen.height))
	return cmp.Or(writer.err, model.frame.Status.Err)
}

type asciicastHeader struct {
	Version int    `json:"version"`
	Width   int    `json:"width"`
	Height  int    `json:"height"`
	Title   string `json:"title"`
}

// An asciicastWriter writes the lines that differ between consecutive screens. It stops at the first error.
type asciicastWriter struct {
	encoder       *json.Encoder
	previousLines []string
	err           error
}

func newAsciicastWriter(output io.Writer, width, height int, title string) *asciicastWriter {
	writer := &asciicastWriter{encoder: json.NewEncoder(output), previousLines: make([]string, height)}
	writer.err = writer.encoder.Encode(asciicastHeader{Version: 2, Width: width, Height: height, Title: title})
	writer.writeOutput(0, "\x1b[?25l\x1b[2J")
	return writer
}

func (w *asciicastWriter) writeScreen(timestamp time.Duration, lines []string) {
	var outputText strings.Builder
	for y, line := range lines {
		if line != w.previousLines[y] {
			fmt.Fprintf(&outputText, "\x1b[%d;1H\x1b[2K%s", y+1, line)
			w.previousLines[y] = line
		}
	}
	w.writeOutput(timestamp, outputText.String())
}

func (w *asciicastWriter) writeOutput(timestamp time.Duration, outputText string) {
	if w.err == nil && outputText != "" {
		w.err = w.encoder.Encode([]any{timestamp.Seconds(), "o", outputText})
	}
}
