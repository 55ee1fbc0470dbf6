package trace_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios/trace"
	"schedlab/scenarios/trace/internal/input"
)

// formatWorkload returns a Batsim workload with one job that has id, and an ignored key that has extraValue.
func formatWorkload(id, extraValue string) string {
	return fmt.Sprintf(`{"nb_res": 1, "jobs": [{"id": %q, "subtime": 0, "res": 1, "profile": "p"}], `+
		`"profiles": {"p": {"type": "delay", "delay": 1}}, "x": %s}`, id, extraValue)
}

// assertLimit asserts that buildTrace(maxSize) opens, and that buildTrace(maxSize+1) fails with expectedError.
func assertLimit(t *testing.T, maxSize int, expectedError string, buildTrace func(size int) string) {
	t.Helper()
	openTrace(t, buildTrace(maxSize))
	assertOpenFails(t, writeTempFile(t, "log", buildTrace(maxSize+1)), expectedError)
}

func TestLimitBoundaries(t *testing.T) {
	jobLine := formatSWFLine(1, 0, 0, 10, 1, 20)
	assertLimit(t, input.MaxLineBytes-1, "log:2: the line is longer than the limit of 1 MB", func(length int) string {
		return jobLine + strings.Repeat(";", length) + "\n"
	})
	assertLimit(t, input.MaxLineBytes-2, "log:1: a value is longer", func(length int) string {
		return formatWorkload("1", `"`+strings.Repeat("x", length)+`"`)
	})
	assertLimit(t, 99, "nest more than 100 deep", func(depth int) string {
		return formatWorkload("1", strings.Repeat("[", depth)+strings.Repeat("]", depth))
	})
	assertLimit(t, 1000, "the job's id, user or name is longer", func(length int) string {
		return formatWorkload(strings.Repeat("x", length), "0")
	})
	compressedMegabyte := gzipText(t, strings.Repeat(strings.Repeat(";", 1<<19-1)+"\n", 2))
	assertLimit(t, 15, "more than 250 times its size", func(megabytes int) string {
		return gzipText(t, jobLine) + strings.Repeat(compressedMegabyte, megabytes)
	})
}

func TestUnterminatedQuotesExceedLengthLimit(t *testing.T) {
	assertErrors(t, "log", []errorCase{
		{"id,runtime\n\"" + strings.Repeat("A,1\n", input.MaxLineBytes), "log:2: the line is longer"},
		{"{\"nb_res\": 1,\n\"x\": \"" + strings.Repeat("x", 4*input.MaxLineBytes), "log:2: a value is longer"},
	})
}

func TestOversizedFileIsRejectedWithoutReading(t *testing.T) {
	path := writeTempFile(t, "log", formatSWFLine(1, 0, 0, 10, 1, 20))
	testkit.RequireNoError(t, os.Truncate(path, trace.MaxFileBytes+1)) // a sparse file, which uses no disk space
	assertOpenFails(t, path, "larger than the limit of 16 GB")
}
