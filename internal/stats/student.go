// Package stats provides the statistical functions that the machines and the studies share.
package stats

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// ComputeStudentT95 returns the two-sided 95% critical value of Student's t distribution.
func ComputeStudentT95(degreesOfFreedom float64) float64 {
	betaQuantile := mathext.InvRegIncBeta(degreesOfFreedom/2, 0.5, 0.05)
	return math.Sqrt(degreesOfFreedom * (1 - betaQuantile) / betaQuantile)
}
