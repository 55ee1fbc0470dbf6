//go:build unix

// Bench measures schedlab and the baseline simulator in one run, and prints the ratios as Markdown tables.
//
//	go run ./bench [-traces DIR] [-only PATTERN] [-repeat N] [-seed N] [-slow] [-timeout D] [-profile FILE]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime/pprof"
	"strings"
	"time"
)

// A suite stores the settings and state of one benchmark run.
type suite struct {
	// workDirectory contains the binaries and the uncompressed inputs.
	workDirectory   string
	traceDirectory  string
	rowFilter       *regexp.Regexp
	repeatCount     int
	seed            int
	includeSlowRows bool
	// growthTimeout stops a run of the growth table, so that a quadratic row cannot stall the benchmark.
	growthTimeout time.Duration
	// pendingHeading is printed before the next row, so that a table with no rows is omitted.
	pendingHeading string
}

func main() {
	benchmarkSuite := &suite{}
	rowPattern := flag.String("only", "", "measure only the rows whose table and name match this pattern")
	flag.StringVar(&benchmarkSuite.traceDirectory, "traces", "../shared/traces",
		"the directory of the gzipped public traces; without it, rows that need one are skipped")
	flag.IntVar(&benchmarkSuite.repeatCount, "repeat", 3, "report the minimum of this number of runs")
	flag.IntVar(&benchmarkSuite.seed, "seed", 1, "the seed of the generated workloads")
	flag.BoolVar(&benchmarkSuite.includeSlowRows, "slow", false, "add the rows that take minutes")
	flag.DurationVar(&benchmarkSuite.growthTimeout, "timeout", 20*time.Second,
		"stop a run of the growth table after this time")
	profilePath := flag.String("profile", "", "write a CPU profile of the workbench's rows to this file")
	flag.Parse()
	log.SetFlags(0)
	benchmarkSuite.rowFilter = requireValue(regexp.Compile(*rowPattern))
	benchmarkSuite.workDirectory = requireValue(os.MkdirTemp("", "schedlab-bench"))
	defer func() { requireNoError(os.RemoveAll(benchmarkSuite.workDirectory)) }()
	benchmarkSuite.buildBinaries()
	benchmarkSuite.measureTargets()
	benchmarkSuite.measureGrowth()
	if *profilePath != "" {
		requireNoError(pprof.StartCPUProfile(requireValue(os.Create(*profilePath))))
		defer pprof.StopCPUProfile()
	}
	benchmarkSuite.measureWorkbench()
	benchmarkSuite.measureKeyLatency()
	benchmarkSuite.measureDebuggerLatency()
	benchmarkSuite.measureFilterLatency()
}

// requireNoError panics rather than exits, so that the deferred removal of the work directory runs.
func requireNoError(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func requireValue[T any](value T, err error) T {
	requireNoError(err)
	return value
}

func (s *suite) beginTable(title string, columnNames ...string) {
	s.pendingHeading = fmt.Sprintf("\n## %s\n\n| %s |\n|%s\n",
		title, strings.Join(columnNames, " | "), strings.Repeat("---|", len(columnNames)))
}

func (s *suite) printRow(cells ...string) {
	fmt.Printf("%s| %s |\n", s.pendingHeading, strings.Join(cells, " | "))
	s.pendingHeading = ""
}

func formatRatio(ratio float64) string { return fmt.Sprintf("%.2f×", ratio) }
