package suggest

import "testing"

func TestOnlyTyposProduceSuggestions(t *testing.T) {
	knownNames := []string{
		"serial", "name", "hold", "limit", "runtime", "max_nodes", "nodes", "user", "fcfs", "A1", "A2",
	}
	for name, expectedName := range map[string]string{
		"arrival": "", "time": "", "help": "", "game": "", "min_nodes": "", "A3": "", "cores": "", "codes": "", "": "",
		"limt": "limit", "nmae": "name", "Run-Time": "runtime", "runtiem": "runtime", "node": "nodes", "fcsf": "fcfs",
	} {
		if actualName := findClosestName(name, knownNames); actualName != expectedName {
			t.Errorf("findClosestName(%q) = %q, expected %q", name, actualName, expectedName)
		}
	}
}
