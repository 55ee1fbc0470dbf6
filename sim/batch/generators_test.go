package batch_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"schedlab/sim"
)

// nodeTypeNames lists the node types of a random site, in index order.
var nodeTypeNames = []string{"T", "W", "Z"}

var slurmPolicies = []string{
	"slurm:bf_interval=5,bf_resolution=7,bf_window=40s,bf_max_job_test=4,default_queue_depth=2",
	"slurm:bf_interval=3,bf_resolution=4,PriorityWeightAge=9,PriorityMaxAge=30s," +
		"PriorityWeightFairshare=9,PriorityDecayHalfLife=20s",
}

// sitePolicies lists the policies of a random site. A repeated entry has a higher probability.
var sitePolicies = append([]string{
	"easy", "easy", "conservative", "conservative", "pdc", "pdc", "fcfs", "sjf",
	"easy:depth=2", "easy:backfill=shortest", "easy:order=widest",
}, slurmPolicies...)

// A randomSite is a small random scenario in which every time is an integer number of seconds.
type randomSite struct {
	random       *rand.Rand
	features     siteFeatures
	scenarioText string
	// typeByNode contains the type name of each node, which is "" on a machine without types.
	typeByNode []string
	hasPeriods bool
}

// siteFeatures selects the features that a randomSite may use.
type siteFeatures struct{ hasNodeTypes, hasLocks, hasFailures, hasIneligibleJobs, hasPolicySwitches bool }

func (s *randomSite) sampleElement[T any](values ...T) T { return values[s.random.IntN(len(values))] }

// sampleOneIn returns true with probability 1/denominator.
func (s *randomSite) sampleOneIn(denominator int) bool { return s.random.IntN(denominator) == 0 }

// sampleNodeCount returns a node count that is skewed toward small values.
func (s *randomSite) sampleNodeCount() int {
	return 1 + s.random.IntN(1+s.random.IntN(len(s.typeByNode)))
}

func newRandomSite(seed uint64) *randomSite {
	site := &randomSite{random: rand.New(rand.NewPCG(seed, 1))}
	site.features = siteFeatures{
		hasNodeTypes:      site.sampleOneIn(2),
		hasLocks:          !site.sampleOneIn(3),
		hasFailures:       site.sampleOneIn(3),
		hasIneligibleJobs: site.sampleOneIn(3),
		hasPolicySwitches: site.sampleOneIn(3),
	}
	machineText := site.generateMachine()
	jobCount := 5 + site.random.IntN(16)
	var builder strings.Builder
	fmt.Fprintf(&builder, "policy = %q\njob = [\n", site.sampleElement(sitePolicies...))
	for i := range jobCount {
		submitTime := site.random.IntN(20) * site.random.IntN(5)
		fmt.Fprintf(&builder, "  { id = \"J%d\", submit = %d, %s },\n",
			i, submitTime, strings.Join(site.generateJobKeys(i), ", "))
	}
	builder.WriteString("]\nevent = [\n")
	for i := range site.random.IntN(14) {
		commandSecond := site.random.IntN(90)
		for commandIndex, command := range site.generateCommands(i, commandSecond, jobCount) {
			fmt.Fprintf(&builder, "  { at = %d, do = %q },\n", commandSecond+commandIndex*site.random.IntN(40), command)
		}
	}
	site.scenarioText = builder.String() + "]\n[machine]\n" + machineText
	return site
}

func (s *randomSite) generateMachine() (machineText string) {
	if s.features.hasNodeTypes {
		machineText = "type = ["
		for _, typeName := range nodeTypeNames[:2+s.random.IntN(2)] {
			nodeCount := 1 + s.random.IntN(4)
			s.typeByNode = append(s.typeByNode, slices.Repeat([]string{typeName}, nodeCount)...)
			machineText += fmt.Sprintf("{ name = %q, nodes = %d }, ", typeName, nodeCount)
		}
		machineText += "]\n"
	} else {
		s.typeByNode = make([]string, 2+s.random.IntN(9))
		machineText = fmt.Sprintf("nodes = %d\n", len(s.typeByNode))
	}
	s.hasPeriods = s.features.hasIneligibleJobs && s.sampleOneIn(2)
	if s.hasPeriods {
		machineText += `epoch = 2024-01-01T00:00:00
period = [
  { name = "short", from = "00:00:30", until = "00:01:10", max_limit = 15 },
  { name = "long", from = "00:01:40", until = "00:02:00", max_limit = 25 },
]
`
	}
	return machineText
}

// findMaxLimit is an independent implementation of the periods of generateMachine.
func (s *randomSite) findMaxLimit(simTime sim.Time) sim.Time {
	switch second := simTime / sim.Second; {
	case s.hasPeriods && second >= 30 && second < 70:
		return 15 * sim.Second
	case s.hasPeriods && second >= 100 && second < 120:
		return 25 * sim.Second
	}
	return sim.Never
}

// generateRequest returns a request that the empty machine can satisfy.
func (s *randomSite) generateRequest() string {
	typedText, untypedCount := "", 0
	for _, node := range s.random.Perm(len(s.typeByNode))[:s.sampleNodeCount()] {
		if s.typeByNode[node] != "" && s.sampleOneIn(2) {
			typedText += "1" + s.typeByNode[node]
		} else {
			untypedCount++
		}
	}
	if untypedCount == 0 {
		return typedText
	}
	return fmt.Sprint(typedText, untypedCount)
}

func (s *randomSite) generateNodeRange() string {
	firstNode := s.random.IntN(len(s.typeByNode))
	return fmt.Sprintf("%d-%d", firstNode, min(firstNode+s.random.IntN(3), len(s.typeByNode)-1))
}

// generateJobKeys returns the keys of a job that may depend on one of the first earlierJobCount jobs.
func (s *randomSite) generateJobKeys(earlierJobCount int) []string {
	runtime := s.random.IntN(30)
	keys := []string{
		fmt.Sprintf("nodes=%q", s.generateRequest()),
		fmt.Sprint("runtime=", runtime),
		fmt.Sprintf(`user="u%d"`, s.random.IntN(3)),
	}
	if s.sampleOneIn(40) {
		keys[0] = "nodes=99"
	}
	if !s.sampleOneIn(6) {
		keys = append(keys, fmt.Sprint("limit=", max(1, runtime-3+s.random.IntN(20))))
	}
	if s.features.hasIneligibleJobs && earlierJobCount > 0 && s.sampleOneIn(4) {
		dependencyKey := s.sampleElement("after", "after_any")
		keys = append(keys, fmt.Sprintf(`%s="J%d"`, dependencyKey, s.random.IntN(earlierJobCount)))
	}
	if s.features.hasFailures && s.sampleOneIn(4) {
		keys = append(keys, "requeue=false")
	}
	return keys
}

// generateCommands returns a command for commandSecond, optionally followed by its inverse. eventIndex is used for
// unique ids.
func (s *randomSite) generateCommands(eventIndex, commandSecond, jobCount int) []string {
	jobID := fmt.Sprint("J", s.random.IntN(jobCount))
	var commandAndInverse []string
	switch selector := s.random.IntN(9); {
	case selector < 4 && s.features.hasLocks:
		startSecond := commandSecond + s.random.IntN(4)*s.random.IntN(20)
		sizeArgument := s.sampleElement("on="+s.generateNodeRange(), "on="+s.generateNodeRange(),
			"nodes="+s.generateRequest(), "nodes="+s.generateRequest(), "", "job="+jobID)
		lockCommand := fmt.Sprintf("lock id=L%d from=%d until=%d %s", eventIndex, startSecond,
			startSecond+1+s.random.IntN(30), sizeArgument)
		if s.sampleOneIn(5) {
			return []string{lockCommand, fmt.Sprint("unlock L", eventIndex)}
		}
		return []string{lockCommand}
	case selector < 6 && s.features.hasFailures:
		nodes := s.generateNodeRange()
		commandAndInverse = []string{"fail " + nodes, "repair " + nodes}
	case selector < 7 && s.features.hasIneligibleJobs:
		commandAndInverse = []string{"hold " + jobID, "release " + jobID}
	case selector < 8 && s.features.hasPolicySwitches:
		return []string{"policy " + s.sampleElement(sitePolicies...)}
	case s.sampleOneIn(2):
		return []string{"cancel " + jobID}
	default:
		return []string{fmt.Sprintf("submit id=S%d %s", eventIndex, strings.Join(s.generateJobKeys(jobCount), " "))}
	}
	if s.sampleOneIn(8) {
		return commandAndInverse[:1]
	}
	return commandAndInverse
}

// containsText reports whether the scenario contains one of substrings.
func (s *randomSite) containsText(substrings ...string) bool {
	return slices.ContainsFunc(substrings, func(substring string) bool {
		return strings.Contains(s.scenarioText, substring)
	})
}
