//go:build unix

package main

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
)

// listClusterTargets returns the targets of the Kubernetes and GPU schedulers.
func (s *suite) listClusterTargets() []target {
	clusterTargets := []target{
		{command: "run %kube-large --set generate.0.priority=1", baselineTrace: tileName, maxRatio: 5},
		{command: "run %kube-large", baselineTrace: tileName, maxRatio: 5},
	}
	coflowPath := filepath.Join(s.traceDirectory, "fb2010-coflows.txt.gz")
	if _, err := os.Stat(coflowPath); err == nil {
		clusterTargets = append(clusterTargets,
			target{command: "run " + coflowPath + " --policy varys", baselineTrace: tileName, maxRatio: 8})
	}
	if _, err := os.Stat(filepath.Join(s.traceDirectory, "gpu")); err != nil {
		return clusterTargets
	}
	return append(clusterTargets,
		target{
			command: "run @openb_pod_list_default.csv --set machine.file=@openb_node_list_gpu_node.csv " +
				"--set trace.inflate=1.3 --policy kube:score=fgd",
			baselineTrace: tileName, maxRatio: 0.5,
		},
		target{command: "run @itp-cluster06.csv --nodes 16 --policy tiresias", baselineTrace: tileName, maxRatio: 0.12},
	)
}

// prepareGPUTrace returns the path of the uncompressed GPU trace called name.
func (s *suite) prepareGPUTrace(name string) string {
	path := filepath.Join(s.traceDirectory, "gpu", name)
	if _, err := os.Stat(path); err == nil {
		return path
	}
	return s.prepareFile(name, func(output io.Writer) error { return decompressFile(output, path+".gz") })
}

func decompressFile(output io.Writer, path string) error {
	file := requireValue(os.Open(path))
	_, err := io.Copy(output, requireValue(gzip.NewReader(file)))
	requireNoError(file.Close())
	return err
}
