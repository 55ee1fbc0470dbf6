//go:build unix

package main

var warehouseTargets = []target{
	{command: "run %tasks-omega", baselineTrace: "tile", maxRatio: 2},
	{command: "run %tasks-locality", baselineTrace: "tile", maxRatio: 2},
	{command: "run %tasks-locality --policy quincy --set generate.0.count=1000", baselineTrace: "tile", maxRatio: 10},
}
