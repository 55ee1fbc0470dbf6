package machines

import (
	"slices"
	"strings"
	"testing"

	"schedlab/scenarios/config"
	"schedlab/sim/resource"
)

func parseNodeFileText(fileContent string) ([]nodeResources, error) {
	return readNodeFile(config.Value{Text: "nodes.csv", Items: []config.Value{config.NewString(fileContent)}})
}

var equivalentNodeFiles = []string{
	"name,cpus,memory,gpus,gpu_model,Remarks\na,8,32G,2,V100,\"new, 2024\"\nb,4,1024,0,\nTotal,12,33792,2,,\n",
	"name,cpus,memory,gpus,gpu_model\na,8,32G,2,V100\nb,4,1024,0,\n",
	"sn,cpu_milli,memory_mib,gpu,model\r\na,8000,32768,2,V100\r\nb,4000,1024,0,\r\n",
	"Our cluster\r\rName; CPUs; Memory; GPUs; GPU model\ra; 8; 32 GB; 2; V100\r;;;;\rb; 4; 1Gi; 0",
}

func TestNodeFileVariantsProduceSameNodes(t *testing.T) {
	expectedSpecs := []resource.NodeSpec{
		{Name: "a", Capacity: resource.Vector{CPUs: 8000, Memory: 32768, GPUs: 2000}, GPUModel: "V100"},
		{Name: "b", Capacity: resource.Vector{CPUs: 4000, Memory: 1024}},
	}
	hasSpec := func(node nodeResources, spec resource.NodeSpec) bool { return node.spec == spec }
	for _, fileContent := range equivalentNodeFiles {
		if nodes, err := parseNodeFileText(fileContent); err != nil ||
			!slices.EqualFunc(nodes, expectedSpecs, hasSpec) {
			t.Errorf("%q: nodes = %v, %v; expected %v", fileContent, nodes, err, expectedSpecs)
		}
	}
}

func TestNodeFileErrorsIncludeLineNumber(t *testing.T) {
	for fileContent, expectedError := range map[string]string{
		"name,cpus\na,4\nb,-1": `nodes.csv:3: cpus: "-1" is negative`,
		"name,cpus\na,4\na,4":  `nodes.csv:3: node "a" is listed twice`,
		"name,rack\na,4":       `nodes.csv:1: unknown column "rack"`,
		"name,cpus\na":         "nodes.csv:2: the row has 1 fields",
		"a,4":                  "nodes.csv:1: there is no header row",
	} {
		if _, err := parseNodeFileText(fileContent); err == nil || !strings.HasPrefix(err.Error(), expectedError) {
			t.Errorf("%q: error = %v, expected %s", fileContent, err, expectedError)
		}
	}
}

func FuzzNodeFile(f *testing.F) {
	for _, fileContent := range equivalentNodeFiles {
		f.Add(fileContent)
	}
	f.Fuzz(func(t *testing.T, fileContent string) {
		nodes, err := parseNodeFileText(fileContent)
		if err == nil && len(nodes) == 0 || err != nil && !strings.HasPrefix(err.Error(), "nodes.csv:") {
			t.Errorf("%q: %d nodes, error %v", fileContent, len(nodes), err)
		}
	})
}
