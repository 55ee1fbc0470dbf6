//go:build unix

package main

var cpuTargets = []target{
	{command: "run %cpu-stream", baselineTrace: "tile", maxRatio: 3},
	{command: "run %cpu-stream --policy mlfq:quanta=1/1/1", baselineTrace: "tile", maxRatio: 3},
	{command: "run %cpu-stream --policy cfs:latency=1,min_granularity=1", baselineTrace: "tile", maxRatio: 3},
}
