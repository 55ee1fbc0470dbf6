package main

import (
	"testing"

	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
)

const scenario = `policy = "widest"
machine = { nodes = 4 }
job = [
  { id = "A", nodes = 4, runtime = 10 },
  { id = "B", submit = 1, nodes = 1, runtime = 10 },
  { id = "C", submit = 2, nodes = 4, runtime = 10 },
]
expect = [
  { job = "C", start = 10 },
  { job = "B", start = 20 },
  { policy = "widest:patience=9s", job = "B", start = 10 },
  { policy = "widest:patience=9s", job = "B", at = 10, why = "patience" },
]`

func TestLargestJobStartsFirstUntilTimeout(t *testing.T) {
	s, err := scenarios.Parse(scenario, config.Source{Name: "widest.toml"}, append(policies.Builtin(), widestSpec))
	if err != nil {
		t.Fatal(err)
	}
	results, err := s.CheckExpectations(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, result := range results {
		if !result.Passed {
			t.Errorf("%+v", result)
		}
	}
}
