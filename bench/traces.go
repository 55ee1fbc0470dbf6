//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"schedlab/bench/inputs"
)

// The trace "tile" is kth-sp2 repeated tileCopyCount times, which makes about a million jobs.
const (
	tileName      = "tile"
	tileCopyCount = 36
)

// nodeCountByTrace is the machine size of each public trace.
var nodeCountByTrace = map[string]int{"kth-sp2": 100, tileName: 100, "ctc-sp2": 338, "ricc": 8192, "cea-curie": 93312}

func (s *suite) hasPublicTraces() bool {
	_, err := os.Stat(filepath.Join(s.traceDirectory, "kth-sp2.swf.gz"))
	return err == nil
}

// preparePublicTrace returns the path of the uncompressed trace called name.
func (s *suite) preparePublicTrace(name string) string {
	if filepath.Ext(name) == ".csv" {
		return s.prepareGPUTrace(name)
	}
	return s.prepareFile(name+".swf", func(output io.Writer) error {
		if name == tileName {
			return writeTiledTrace(output, string(requireValue(os.ReadFile(s.preparePublicTrace("kth-sp2")))))
		}
		return decompressFile(output, filepath.Join(s.traceDirectory, name+".swf.gz"))
	})
}

// prepareGeneratedTrace returns the path of a trace of jobCount synthetic jobs in the format of input.
func (s *suite) prepareGeneratedTrace(input inputs.Input, jobCount int) string {
	return s.prepareFile(fmt.Sprint(jobCount, "-", input.FileName), func(output io.Writer) error {
		return input.Write(output, jobCount)
	})
}

// prepareFile returns the path of name in the work directory. If the file does not exist, writeContent creates it.
func (s *suite) prepareFile(name string, writeContent func(io.Writer) error) string {
	path := s.getWorkPath(name)
	if _, err := os.Stat(path); err != nil {
		file := requireValue(os.Create(path))
		buffer := bufio.NewWriter(file)
		requireNoError(writeContent(buffer))
		requireNoError(buffer.Flush())
		requireNoError(file.Close())
	}
	return path
}

// writeTiledTrace concatenates tileCopyCount copies of swfText, with new job numbers and shifted submit times.
func writeTiledTrace(output io.Writer, swfText string) error {
	if _, err := fmt.Fprintf(output, "; MaxProcs: %d\n", nodeCountByTrace[tileName]); err != nil {
		return err
	}
	var traceDuration, jobNumber int
	for copyIndex := range tileCopyCount {
		offset := copyIndex * traceDuration
		for line := range strings.Lines(swfText) {
			fields := strings.Fields(line)
			if len(fields) <= 2 || fields[0][0] == ';' {
				continue
			}
			submit := requireValue(strconv.Atoi(fields[1]))
			traceDuration = max(traceDuration, submit+1)
			jobNumber++
			if _, err := fmt.Fprintln(output, jobNumber, submit+offset, strings.Join(fields[2:], " ")); err != nil {
				return err
			}
		}
	}
	return nil
}

// buildBaselineCommand returns the command line that runs the baseline on the public trace called traceName.
func (s *suite) buildBaselineCommand(traceName string) []string {
	return []string{"baseline", s.preparePublicTrace(traceName), strconv.Itoa(nodeCountByTrace[traceName])}
}

func getScenarioPath(name string) string { return "bench/scenarios/" + name + ".toml" }
