package record

import (
	"strings"
	"testing"
)

// To avoid adding 20,000,000 jobs, the builder starts with MaxJobs - 1 rows.
func TestJobCountLimit(t *testing.T) {
	builder := Builder{Set: Set{Rows: make([]Row, MaxJobs-1, MaxJobs)}}
	if err := builder.AddJob(Row{}, Labels{ID: "last"}); err != nil {
		t.Fatal(err)
	}
	const expectedError = "more than 20,000,000 jobs"
	if err := builder.OmitRecord("extra", "no nodes", Row{}); err == nil ||
		!strings.Contains(err.Error(), expectedError) {
		t.Errorf("error = %v, expected %q", err, expectedError)
	}
}
