package fairshare

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/view"
)

const (
	// maxShownUsers is the number of lines in the plot, and of rows in the table.
	maxShownUsers = 8
	maxSamples    = 512
)

// A shareHistory samples the shares of the first users, in constant memory. Its slices are append-only.
type shareHistory struct {
	userNames []string
	samples   []shareSample
	// minInterval is the minimum time between two samples. It grows whenever the history is full.
	minInterval sim.Time
	// latestSample follows the last element of samples, and may change until the simulation time advances.
	latestSample    shareSample
	hasLatestSample bool
}

type shareSample struct {
	sampleTime sim.Time
	shares     [maxShownUsers]float32
}

func (h shareHistory) Clone() shareHistory {
	h.userNames, h.samples = slices.Clip(h.userNames), slices.Clip(h.samples)
	return h
}

func (h *shareHistory) addUser(userName string) {
	if len(h.userNames) < maxShownUsers {
		h.userNames = append(h.userNames, userName)
	}
}

func (h *shareHistory) recordShares(now sim.Time, usageLedger *ledger) {
	sample := shareSample{sampleTime: now}
	for i, userName := range h.userNames {
		sample.shares[i] = float32(usageLedger.getUser(userName).share)
	}
	if !h.hasLatestSample {
		h.latestSample, h.hasLatestSample = sample, true
	}
	if sample.shares == h.latestSample.shares {
		return
	}
	if now > h.latestSample.sampleTime &&
		(len(h.samples) == 0 || h.latestSample.sampleTime-h.samples[len(h.samples)-1].sampleTime >= h.minInterval) {
		h.samples = append(h.samples, h.latestSample)
	}
	h.latestSample = sample
	if len(h.samples) == maxSamples {
		h.reduceSamples(now)
	}
}

// reduceSamples removes at least half of the samples, and increases minInterval.
func (h *shareHistory) reduceSamples(now sim.Time) {
	h.minInterval = 2*now/maxSamples + 1
	retainedSamples := append(make([]shareSample, 0, maxSamples), h.samples[0])
	for _, sample := range h.samples {
		if sample.sampleTime-retainedSamples[len(retainedSamples)-1].sampleTime >= h.minInterval {
			retainedSamples = append(retainedSamples, sample)
		}
	}
	h.samples = retainedSamples
}

// buildPlot returns a step function for each user, from the policy's first pass to now.
func (h *shareHistory) buildPlot(now sim.Time, shareName string) view.Plot {
	plot := view.Plot{XLabel: "s", YLabel: shareName + ", %"}
	timeUnit := sim.Second
	if now >= 3*sim.Hour {
		plot.XLabel, timeUnit = "h", sim.Hour
	} else if now >= 3*sim.Minute {
		plot.XLabel, timeUnit = "min", sim.Minute
	}
	samples := append(slices.Clip(h.samples), h.latestSample, shareSample{sampleTime: now})
	for userIndex, userName := range h.userNames {
		line := view.Line{Name: formatUser(userName)}
		for i, sample := range samples[:len(samples)-1] {
			percent := 100 * float64(sample.shares[userIndex])
			line.Points = append(line.Points,
				view.Point{X: float64(sample.sampleTime) / float64(timeUnit), Y: percent},
				view.Point{X: float64(samples[i+1].sampleTime) / float64(timeUnit), Y: percent})
		}
		plot.Lines = append(plot.Lines, line)
	}
	return plot
}
