//go:build unix

package main

// scaleTargets are the goals for deep queues, many commands and the workbench's memory.
var scaleTargets = []target{
	{command: "run ^batch-overloaded:1000000 --policy fcfs", baselineTrace: tileName, maxRatio: 2},
	{command: "run ^batch-burst:20000 --policy pdc", baselineTrace: tileName, maxRatio: 3},
	{command: "run ^batch-burst:4000 --policy conservative", baselineTrace: tileName, maxRatio: 3},
	{command: "run ^batch-holds:50000", baselineTrace: tileName, maxRatio: 1.5},
	{command: "run ^batch-locks:900", baselineTrace: tileName, maxRatio: 2},
	{command: "frame @tile --at 100000d", baselineTrace: tileName, maxMegabytes: 350},
	{command: "frame %tasks-sparrow --at 100000d", baselineTrace: tileName, maxMegabytes: 350},
	{command: "frame ^tasks-large-jobs:250000 --at 100000d", baselineTrace: tileName, maxMegabytes: 350},
}
