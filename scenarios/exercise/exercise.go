// Package exercise generates small scheduling problems to be solved by hand, and grades the answers.
package exercise

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/format"
)

// The limits of a Request. Job IDs are single letters.
const (
	MaxJobs     = 26
	MaxNodes    = 64
	MaxPolicies = 10
)

const (
	// attemptsPerComplexity is the number of workloads that Generate samples before it increases the complexity.
	attemptsPerComplexity = 4000
	// probeCount is the number of workloads on which NewGenerator tests whether a key affects the schedules.
	probeCount = 40
	// maxRepeatCount is the number of times that Generate skips a workload that it has returned before.
	maxRepeatCount = 20
)

// A Request contains the parameters of an exercise. Equal requests produce equal exercises.
type Request struct {
	Seed                uint64
	NodeCount, JobCount int
	Policies            []string
}

func (r Request) validateLimits() error {
	switch {
	case r.JobCount < 2 || r.JobCount > MaxJobs:
		return fmt.Errorf("an exercise has from 2 to %d jobs, not %d", MaxJobs, r.JobCount)
	case r.NodeCount < 1 || r.NodeCount > MaxNodes:
		return fmt.Errorf("an exercise has from 1 to %d nodes, not %d", MaxNodes, r.NodeCount)
	case len(r.Policies) < 1 || len(r.Policies) > MaxPolicies:
		return fmt.Errorf("an exercise has from 1 to %d policies, not %d", MaxPolicies, len(r.Policies))
	}
	return nil
}

// FindTemplate returns the element of Templates that has name.
func FindTemplate(name string) (*Template, error) {
	templateIndex, err := suggest.MatchName("exercise model", name, ListTemplateNames())
	if err != nil {
		return nil, err
	}
	return &Templates[templateIndex], nil
}

// A Generator samples the exercises of one template and request.
type Generator struct {
	Template *Template
	// Notices contains the warnings about the request.
	Notices []string

	request  Request
	policies []policies.ConfiguredPolicy
	// emptyScenario contains the machine and the policy files, but no jobs.
	emptyScenario *scenarios.Scenario
	optionalKeys  []optionalKey
	// isGenerated is the set of the job tables, as TOML, that Generate has returned.
	isGenerated map[string]bool
}

// An Exercise is a workload on which no two of the requested policies have the same answers.
type Exercise struct {
	generator *Generator
	// Student is the zero Student for an exercise that the whole class receives.
	Student Student
	// Jobs contains the [[job]] entries, which all have the same keys.
	Jobs []config.Table
	// Scenario contains the machine and the jobs.
	Scenario *scenarios.Scenario
}

// NewGenerator validates request, and selects the optional job keys that affect its policies.
func NewGenerator(
	ctx context.Context, template *Template, request Request, registry policies.Registry,
) (*Generator, error) {
	if err := request.validateLimits(); err != nil {
		return nil, err
	}
	machineTable := slices.Insert(slices.Clone(template.machineKeys), 0,
		newNumberField(template.nodeCountKey, request.NodeCount))
	document := config.Table{{Key: "exercise", Value: config.Table{}.ConvertToValue()},
		{Key: "machine", Value: machineTable.ConvertToValue()}}
	emptyScenario, err := scenarios.Parse(document.FormatTOML(), config.Source{Name: "exercise"}, registry)
	if err != nil {
		return nil, err
	}
	generator := &Generator{
		Template: template, request: request, emptyScenario: emptyScenario, isGenerated: map[string]bool{},
	}
	if err := generator.buildPolicies(); err != nil {
		return nil, err
	}
	for _, key := range template.optionalKeys {
		isEffective, err := generator.affectsSchedules(ctx, key)
		if err != nil {
			return nil, err
		}
		if isEffective {
			generator.optionalKeys = append(generator.optionalKeys, key)
		}
	}
	return generator, nil
}

// buildPolicies sets g.policies from the request, and rejects duplicates.
func (g *Generator) buildPolicies() error {
	isListed := map[string]bool{}
	for _, policyText := range g.request.Policies {
		policy, err := g.emptyScenario.BuildPolicy(policyText)
		if err != nil {
			return err
		}
		if isListed[policy.String()] {
			return fmt.Errorf("policy %s is named twice", policy)
		}
		if policy.Spec.DependsOnSeed && policy.Spec.Extension == "" {
			g.Notices = append(g.Notices,
				fmt.Sprintf("policy %s uses random numbers, so its schedule may be impossible to derive by hand",
					policy))
		}
		isListed[policy.String()] = true
		g.policies = append(g.policies, policy)
	}
	return nil
}

func (g *Generator) newSampler(random *sim.Rand, complexityLevel complexity) jobSampler {
	return jobSampler{template: g.Template, random: random, nodeCount: g.request.NodeCount, complexity: complexityLevel}
}

// affectsSchedules reports whether removing key from the jobs of a probe workload changes an answer.
func (g *Generator) affectsSchedules(ctx context.Context, key optionalKey) (bool, error) {
	random := sim.NewRandStream(0, "probe")
	for range probeCount {
		jobs := g.newSampler(&random, exactLimits).sampleJobs(g.request.JobCount, []optionalKey{key})
		scenarioWithKey, err := g.buildTrialScenario(jobs)
		if err != nil {
			return false, err
		}
		for i, job := range jobs {
			jobs[i] = job.Without(key.name)
		}
		scenarioWithoutKey, err := g.buildTrialScenario(jobs)
		if err != nil {
			return false, err
		}
		for _, policy := range g.policies {
			answersWithKey, _, withKeyErr := g.computeAnswers(ctx, scenarioWithKey.WithPolicy(policy))
			answersWithoutKey, _, withoutKeyErr := g.computeAnswers(ctx, scenarioWithoutKey.WithPolicy(policy))
			err := cmp.Or(withKeyErr, withoutKeyErr)
			if err != nil || !slices.Equal(answersWithKey, answersWithoutKey) {
				return true, err
			}
		}
	}
	return false, nil
}

// Generate samples workloads of increasing complexity, and returns the first workload that distinguishes the policies.
// The random stream depends only on the request's seed and on student, which may be the zero Student.
func (g *Generator) Generate(ctx context.Context, student Student) (*Exercise, error) {
	random := sim.NewRandStream(g.request.Seed, "exercise"+student.getIdentity())
	repeatCount := 0
	for complexityLevel := range g.Template.maxComplexity + 1 {
		for range attemptsPerComplexity {
			jobs := g.newSampler(&random, complexityLevel).sampleJobs(g.request.JobCount, g.optionalKeys)
			if isSuitable, err := g.distinguishesPolicies(ctx, jobs); err != nil {
				return nil, err
			} else if !isSuitable {
				continue
			}
			jobsText := config.NewTableList(jobs).FormatInline()
			if g.isGenerated[jobsText] && repeatCount < maxRepeatCount {
				repeatCount++
				continue
			}
			if g.isGenerated[jobsText] {
				g.Notices = append(g.Notices, student.String()+" has the same jobs as another student; increase --jobs")
			}
			g.isGenerated[jobsText] = true
			scenario, err := g.buildScenario(jobs)
			return &Exercise{generator: g, Student: student, Jobs: jobs, Scenario: scenario}, err
		}
	}
	return nil, fmt.Errorf(
		"none of %s workloads of %s distinguishes all the policies (%s); increase --jobs or remove a policy",
		format.GroupThousands(int(g.Template.maxComplexity+1)*attemptsPerComplexity),
		format.FormatCount(g.request.JobCount, "job"), strings.Join(g.request.Policies, ", "))
}

func (g *Generator) buildScenario(jobs []config.Table) (*scenarios.Scenario, error) {
	document := g.emptyScenario.Document
	document.Table = document.Table.With("job", config.NewTableList(jobs))
	return g.emptyScenario.WithDocument(document)
}

// buildTrialScenario is a faster variant of buildScenario. The returned scenario supports only simulation.
func (g *Generator) buildTrialScenario(entryTables []config.Table) (*scenarios.Scenario, error) {
	jobs := make([]sim.Job, len(entryTables))
	for i, jobTable := range entryTables {
		var err error
		if jobs[i], err = g.emptyScenario.Model.ReadJob(jobTable, nil); err != nil {
			return nil, err
		}
	}
	return g.emptyScenario.WithJobs(jobs), nil
}

// distinguishesPolicies reports whether one of jobs waits under each policy, and no two policies have equal answers.
func (g *Generator) distinguishesPolicies(ctx context.Context, jobs []config.Table) (bool, error) {
	scenario, err := g.buildTrialScenario(jobs)
	if err != nil {
		return false, err
	}
	var answersByPolicy [][]float64
	for _, policy := range g.policies {
		answers, hasWaitingJob, err := g.computeAnswers(ctx, scenario.WithPolicy(policy))
		isEqual := func(earlierAnswers []float64) bool { return slices.Equal(answers, earlierAnswers) }
		if err != nil || !hasWaitingJob || slices.ContainsFunc(answersByPolicy, isEqual) {
			return false, err
		}
		answersByPolicy = append(answersByPolicy, answers)
	}
	return true, nil
}

// computeAnswers returns the answers for all jobs of scenario, or an error if its policy does not run every job.
func (g *Generator) computeAnswers(
	ctx context.Context, scenario *scenarios.Scenario,
) (answers []float64, hasWaitingJob bool, err error) {
	outcomes := make(sim.Outcomes, 0, len(scenario.Jobs))
	if _, err := scenario.Simulate(ctx, sim.Never, &outcomes); err != nil {
		return nil, false, err
	}
	for i := range outcomes {
		if !outcomes[i].IsMeasured() {
			return nil, false, fmt.Errorf("policy %s does not run every job, so some answers are undefined",
				scenario.Policy)
		}
		hasWaitingJob = hasWaitingJob || outcomes[i].Wait() > 0
		for _, column := range g.Template.AnswerColumns {
			answers = append(answers, column.computeAnswer(&outcomes[i]))
		}
	}
	return answers, hasWaitingJob, nil
}
