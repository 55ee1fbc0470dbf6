package batch_test

import (
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
	"schedlab/sim/batch"
)

func FuzzRequest(f *testing.F) {
	config := batch.Config{
		Nodes: 12,
		Types: []batch.NodeType{{Name: "T", Nodes: 4}, {Name: "TW", Nodes: 4}, {Name: "É", Nodes: 4}},
	}
	seeds := []string{"72T8TW", "2é 1t 3", "9999999T1TW", "9223372036854775807T"}
	testkit.FuzzText(f, seeds, 100, func(t *testing.T, requestText string) {
		request, err := config.ParseRequest(requestText)
		untypedCount := request.Nodes
		for _, typedCount := range request.CountByType {
			untypedCount -= max(typedCount, -typedCount)
		}
		if err == nil && (request.Nodes < 1 || request.Nodes > sim.MaxNodes || untypedCount < 0) {
			t.Fatalf("ParseRequest(%q) = %+v, which is out of range", requestText, request)
		}
	})
}
