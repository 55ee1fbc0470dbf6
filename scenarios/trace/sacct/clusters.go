package sacct

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/sim/format"
)

// maxClusterNames is the maximum number of cluster names stored for an error message.
const maxClusterNames = 100

// A clusterFilter selects the records of one cluster. Each cluster has its own nodes and its own job ids.
type clusterFilter struct {
	// selectedName is the value of trace.cluster, or "".
	selectedName string
	clusterNames []string
}

// includesCluster records clusterName, and reports whether that cluster's records are selected.
func (f *clusterFilter) includesCluster(clusterName string) bool {
	if clusterName != "" && len(f.clusterNames) < maxClusterNames && !slices.Contains(f.clusterNames, clusterName) {
		f.clusterNames = append(f.clusterNames, strings.Clone(clusterName))
	}
	return f.selectedName == "" || strings.EqualFold(clusterName, f.selectedName)
}

// validateSelection returns an error unless the selected records belong to one cluster.
func (f *clusterFilter) validateSelection() error {
	switch {
	case f.selectedName != "" && len(f.clusterNames) == 0:
		return errors.New("trace.cluster is set, but the log has no cluster names; export them with sacct -o …,Cluster")
	case f.selectedName != "":
		_, err := suggest.MatchName("cluster", f.selectedName, f.clusterNames)
		return err
	case len(f.clusterNames) > 1:
		return fmt.Errorf("the log has several clusters, each with its own nodes: %s. Choose one, as in "+
			"--set trace.cluster=%s",
			format.SanitizeText(format.TruncateList(f.clusterNames)), format.SanitizeText(f.clusterNames[0]))
	}
	return nil
}
