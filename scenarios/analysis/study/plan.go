// Package study compares policies and settings over many runs of one scenario.
//
// New expands a Plan into a Study, which has one Row for each policy and each combination of varied values. Every row
// has the same replications (seeds, or slices of a trace), so rows can be compared by paired differences.
package study

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"schedlab/policies"
	"schedlab/policies/spec"
	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/sim/format"
)

const (
	// MaxRuns is the maximum number of replications in a study, over all rows.
	MaxRuns = 200_000
	// maxNotices is the maximum length of Study.Notices.
	maxNotices = 20
)

var errTooManyRuns = fmt.Errorf(
	"the study has more than %s runs; vary fewer values, or use fewer seeds or longer slices",
	format.GroupThousands(MaxRuns))

// A Plan specifies a study.
type Plan struct {
	// Policies defaults to the scenario's policy.
	Policies []string
	// Params are applied to every policy that has the parameter. Their keys have the form "policy.depth".
	Params []scenarios.Setting
	Axes   []Axis
	// SeedCount is the number of replications. Their seeds are consecutive, from the scenario's seed.
	SeedCount int
	// SliceLength, if positive, splits the trace into replications of this length instead.
	SliceLength sim.Time
}

// A Study contains the replications of a Plan. Their results are set by RunReplications.
type Study struct {
	Plan
	Scenario *scenarios.Scenario
	// Groups contains the sets of rows that are compared: the policies at each combination of values or, if there is
	// only one policy, all rows.
	Groups [][]*Row
	// Runs is ordered by policy, then by combination of values, then by seed or slice.
	Runs []*Replication
	// Notices contains the notices of the variants and the runs, excluding those in Scenario.Notices.
	Notices []string

	omitsSwitches bool
}

// A Row is one policy at one combination of values.
type Row struct {
	Policy string
	// Values has one entry for each axis.
	Values []string
	Runs   []*Replication
	// Err is set if the policy failed to load, or a replication failed. The row then has no results.
	Err error

	settings []scenarios.Setting
	// scenario is set if the replications are trace slices, or by NewFromScenarios. Other variants are built on demand,
	// because each may contain a copy of a trace.
	scenario *scenarios.Scenario
}

// String returns the policy and the values, for example "easy, 64".
func (r *Row) String() string { return strings.Join(append([]string{r.Policy}, r.Values...), ", ") }

// New returns the study of plan on baseScenario. It loads every variant, so an invalid value is reported before any
// simulation.
func New(baseScenario *scenarios.Scenario, plan Plan) (*Study, error) {
	if len(plan.Policies) == 0 {
		plan.Policies = []string{baseScenario.Policy.String()}
	}
	if err := plan.checkConsistency(); err != nil {
		return nil, err
	}
	study := &Study{Plan: plan, Scenario: baseScenario}
	unsupportedKeys, err := study.findUnsupportedParams()
	if err != nil {
		return nil, err
	}
	dependsOnSeed := false
	for _, policy := range plan.Policies {
		for combinationIndex, combination := range listCombinations(plan.Axes) {
			row := study.newRow(policy, combination, unsupportedKeys[policy])
			variant, err := baseScenario.WithSettings(row.settings...)
			if _, isScriptError := errors.AsType[*spec.SourceError](err); isScriptError {
				row.Err, variant = err, baseScenario
			} else if err != nil {
				return nil, err
			}
			if err := study.addReplications(row, variant); err != nil {
				return nil, err
			}
			study.addNotices(variant.Notices...)
			study.addToGroup(row, combinationIndex)
			dependsOnSeed = dependsOnSeed || variant.DependsOnSeed()
		}
	}
	if plan.SeedCount > 1 && !dependsOnSeed {
		return nil, errors.New("--seeds: nothing in this scenario is random, so every seed produces the same run; " +
			"for a trace, use --slices 7d")
	}
	if switchEvents := ListPolicySwitches(baseScenario, sim.Never); len(switchEvents) > 0 && len(plan.Policies) > 1 {
		study.omitsSwitches = true
		study.addNotices(fmt.Sprintf("each policy runs throughout: the scenario's switch to %s at %s is omitted",
			switchEvents[0].Arguments, baseScenario.Model.Clock.Format(switchEvents[0].At)))
	}
	return study, nil
}

// NewFromScenarios returns a study with one group, which has one row and one replication for each of variants.
func NewFromScenarios(variants ...*scenarios.Scenario) *Study {
	study := &Study{Scenario: variants[0], Groups: make([][]*Row, 1)}
	for _, variant := range variants {
		row := &Row{Policy: FormatPolicySequence(variant, sim.Never), scenario: variant}
		row.Runs = []*Replication{{Row: row}}
		study.Policies = append(study.Policies, row.Policy)
		study.Groups[0] = append(study.Groups[0], row)
		study.Runs = append(study.Runs, row.Runs...)
	}
	return study
}

// checkConsistency rejects a plan that exceeds MaxRuns, or has duplicate or conflicting options.
func (p *Plan) checkConsistency() error {
	// The min calls prevent overflow.
	runCount := len(p.Policies) * min(max(p.SeedCount, 1), MaxRuns+1)
	var axisKeys []string
	for _, axis := range p.Axes {
		runCount = min(runCount, MaxRuns+1) * len(axis.Values)
		axisKeys = append(axisKeys, strings.ToLower(axis.Key))
	}
	switch {
	case runCount > MaxRuns:
		return errTooManyRuns
	case findDuplicate(p.Policies) != "":
		return fmt.Errorf("--policy %s is specified twice", findDuplicate(p.Policies))
	case findDuplicate(axisKeys) != "":
		return fmt.Errorf("--vary %s is specified twice; list all its values in one flag", findDuplicate(axisKeys))
	case slices.Contains(axisKeys, "policy"):
		return errors.New("--vary policy: pass --policy once per policy instead")
	case p.SeedCount > 0 && slices.Contains(axisKeys, "seed"):
		return errors.New("specify --seeds or --vary seed, not both")
	case p.SeedCount > 0 && p.SliceLength > 0:
		return errors.New("specify --seeds or --slices, not both")
	}
	return nil
}

// findUnsupportedParams returns, for each policy, the keys of parameters that only other policies support. Such a
// policy is a constant baseline. A key that no policy supports is omitted, so that loading the variant rejects it.
func (s *Study) findUnsupportedParams() (map[string][]string, error) {
	settings := slices.Clone(s.Params)
	for _, axis := range s.Axes {
		settings = append(settings, axis.BuildSetting(0))
	}
	keysByPolicy := map[string][]string{}
	for _, setting := range settings {
		paramName, isPolicyParam := ParsePolicyParam(setting.Key)
		var policiesWithoutParam []string
		for _, policy := range s.Policies {
			policyRef, err := s.Scenario.Registry.ParseRef(policy, s.Scenario.Model.Name)
			if err != nil {
				return nil, fmt.Errorf("--policy: %w", err)
			}
			if isPolicyParam && !s.acceptsParameter(policyRef, paramName, setting.Value) {
				policiesWithoutParam = append(policiesWithoutParam, policy)
			}
		}
		if len(policiesWithoutParam) == len(s.Policies) {
			continue
		}
		for _, policy := range policiesWithoutParam {
			keysByPolicy[policy] = append(keysByPolicy[policy], setting.Key)
			s.addNotices(fmt.Sprintf("%s has no parameter %s, so it runs unchanged", policy, paramName))
		}
	}
	return keysByPolicy, nil
}

// acceptsParameter reports whether the policy ref has the parameter name. A script must be loaded to determine that.
func (s *Study) acceptsParameter(ref policies.PolicyRef, name, value string) bool {
	variant, err := ref.WithParameter(name, value)
	if err != nil || ref.Spec.IsNamed() {
		return err == nil
	}
	_, err = s.Scenario.BuildPolicy(variant.String())
	_, isUnknown := errors.AsType[*spec.UnknownParameterError](err)
	return !isUnknown
}

func (s *Study) newRow(policy string, combination []scenarios.Setting, unsupportedKeys []string) *Row {
	row := &Row{Policy: policy}
	// The scenario's own policy is not overridden, because its path is relative to the scenario file.
	if policy != s.Scenario.Policy.String() {
		row.settings = []scenarios.Setting{{Key: "policy", Value: policy, Source: "--policy"}}
	}
	for _, setting := range slices.Concat(s.Params, combination) {
		if !slices.Contains(unsupportedKeys, setting.Key) {
			row.settings = append(row.settings, setting)
		}
	}
	for _, setting := range combination {
		row.Values = append(row.Values, setting.Value)
	}
	return row
}

// addReplications appends one replication for each slice or seed of variant to row.Runs and s.Runs.
func (s *Study) addReplications(row *Row, variant *scenarios.Scenario) error {
	if s.SliceLength > 0 {
		traceSlices, err := splitTrace(variant, s.SliceLength)
		if err != nil {
			return fmt.Errorf("--slices: %w", err)
		}
		row.scenario = variant
		for i := range traceSlices {
			row.Runs = append(row.Runs, &Replication{Row: row, Slice: &traceSlices[i]})
		}
	} else {
		for seedOffset := range max(s.SeedCount, 1) {
			row.Runs = append(row.Runs, &Replication{Row: row, seed: variant.Seed + uint64(seedOffset)})
		}
	}
	s.Runs = append(s.Runs, row.Runs...)
	if len(s.Runs) > MaxRuns {
		return errTooManyRuns
	}
	return nil
}

func (s *Study) addToGroup(row *Row, combinationIndex int) {
	groupIndex := combinationIndex
	if len(s.Policies) == 1 {
		groupIndex = 0
	}
	if groupIndex == len(s.Groups) {
		s.Groups = append(s.Groups, nil)
	}
	s.Groups[groupIndex] = append(s.Groups[groupIndex], row)
}

// addNotices appends each of notices that is not a duplicate, up to maxNotices in total.
func (s *Study) addNotices(notices ...string) {
	for _, notice := range notices {
		isDuplicate := slices.Contains(s.Notices, notice) || slices.Contains(s.Scenario.Notices, notice)
		if !isDuplicate && len(s.Notices) < maxNotices {
			s.Notices = append(s.Notices, notice)
		}
	}
}

// Rows returns the rows of all groups, in order.
func (s *Study) Rows() []*Row { return slices.Concat(s.Groups...) }

// BuildVariant returns the scenario that replication simulates. If the plan compares policies, policy switches are
// removed, because every row would measure the same policy after a switch.
func (s *Study) BuildVariant(replication *Replication) (*scenarios.Scenario, error) {
	variant, err := s.buildVariantWithSwitches(replication)
	if err != nil || !s.omitsSwitches {
		return variant, err
	}
	return variant.WithoutPolicySwitches(), nil
}

func (s *Study) buildVariantWithSwitches(replication *Replication) (*scenarios.Scenario, error) {
	row := replication.Row
	switch {
	case replication.Slice != nil:
		return replication.Slice.extractScenario(row.scenario), nil
	case row.scenario != nil:
		return row.scenario, nil
	}
	seedSetting := scenarios.Setting{Key: "seed", Value: strconv.FormatUint(replication.seed, 10), Source: "--seeds"}
	return s.Scenario.WithSettings(append(slices.Clip(row.settings), seedSetting)...)
}

// FormatRowLabel returns the policy and the settings of row, for example "easy, machine.nodes=64".
func (s *Study) FormatRowLabel(row *Row) string {
	labelParts := []string{row.Policy}
	for i, axis := range s.Axes {
		labelParts = append(labelParts, axis.Key+"="+row.Values[i])
	}
	return strings.Join(labelParts, ", ")
}
