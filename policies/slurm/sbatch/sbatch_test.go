package sbatch_test

import (
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies/slurm/sbatch"
)

func FuzzParse(f *testing.F) {
	seeds := []string{
		"-N2 --gres=gpu:a100:4 -p gpu -t 1-12 --mem=8G job.sh", `-a 0-9:3%2 -d after:1+5?singleton -J "a b" --nice=-4`,
	}
	testkit.FuzzText(f, seeds, 200, func(t *testing.T, optionsText string) {
		options, err := sbatch.Parse(optionsText)
		if err == nil && (options.MaxNodes > 0 && options.MaxNodes < options.MinNodes || options.TimeLimit < 0) {
			t.Errorf("%q gives an invalid request: %+v", optionsText, options)
		}
	})
}
