package exercise

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"schedlab/policies"
	"schedlab/policies/spec"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/format"
)

// commentWidth is the column at which the header comment wraps.
const commentWidth = 98

// Template returns the type of the exercise.
func (e *Exercise) Template() *Template { return e.generator.Template }

// FormatTitle returns the title of the question sheet.
func (e *Exercise) FormatTitle() string { return fmt.Sprint("Exercise ", e.generator.request.Seed) }

// ListRules returns the template's rules, followed by the rules of the policies' parameters and the optional job keys.
func (e *Exercise) ListRules() []string {
	rules := slices.Clone(e.Template().Rules)
	var settings []string
	for _, policy := range e.generator.policies {
		settings = append(settings, e.Template().listSettings(policy)...)
	}
	for _, parameterRule := range parameterRules {
		if slices.Contains(settings, parameterRule.setting) {
			rules = append(rules, parameterRule.rule)
		}
	}
	for _, key := range e.generator.optionalKeys {
		if key.rule != "" {
			rules = append(rules, key.rule)
		}
	}
	return rules
}

// FormatParameters returns the value of each parameter of policy, including the defaults, as in "quantum=4".
func (t *Template) FormatParameters(policy policies.ConfiguredPolicy) string {
	return strings.Join(t.listSettings(policy), ", ")
}

// listSettings returns "name=value" for each parameter of policy, unless the value is empty or "none".
func (t *Template) listSettings(policy policies.ConfiguredPolicy) []string {
	var settings []string
	for _, parameter := range policy.Spec.Params {
		parameterValue := parameter.Default
		isSameParameter := func(arg spec.Arg) bool { return strings.EqualFold(arg.Key, parameter.Name) }
		if argumentIndex := slices.IndexFunc(policy.Args, isSameParameter); argumentIndex >= 0 {
			parameterValue = policy.Args[argumentIndex].Value
		}
		if parameterValue != "" && parameterValue != "none" && !slices.Contains(t.omittedParameters, parameter.Name) {
			settings = append(settings, parameter.Name+"="+parameterValue)
		}
	}
	return settings
}

// FormatQuestionSheet returns a scenario in TOML whose expectations are blank.
func (e *Exercise) FormatQuestionSheet() string {
	var blankAnswers config.Table
	for _, column := range e.Template().AnswerColumns {
		blankAnswers = blankAnswers.With(column.Key, config.NewString(scenarios.BlankAnswer))
	}
	var expectations strings.Builder
	for _, policy := range e.generator.policies {
		expectations.WriteString("\n" + e.formatPolicyComment(policy))
		for _, job := range e.Scenario.Jobs {
			expectations.WriteString(formatExpectation(policy, job.ID, blankAnswers))
		}
	}
	instructions := e.Template().Prompt + ` Replace each "?" with a number. Times are in seconds.`
	paragraphs := ansi.Wordwrap(instructions+"\n\n"+strings.Join(e.ListRules(), "\n"), commentWidth, "")
	return formatComment("", strings.Split(paragraphs, "\n")...) + e.formatScenario("", expectations.String())
}

// FormatAnswerKey returns the scenario of FormatQuestionSheet with the answers. Its comments contain the events of each
// job, and a Gantt chart for each policy.
func (e *Exercise) FormatAnswerKey(ctx context.Context) (string, error) {
	solutions, err := e.Solve(ctx)
	if err != nil {
		return "", err
	}
	var expectations strings.Builder
	for _, solution := range solutions {
		chart := textChart{timeResolution: e.Template().TimeResolution}
		run, err := solution.Scenario.Simulate(ctx, sim.Never, &chart)
		if err != nil {
			return "", err
		}
		policy := solution.Scenario.Policy
		expectations.WriteString("\n" + e.formatPolicyComment(policy) + formatComment("  ", ""))
		expectations.WriteString(formatComment("  ", chart.renderLines(run.Machine.Layout())...))
		for _, job := range solution.Jobs {
			expectations.WriteString("\n" + formatComment("  ", job.EventLines...))
			expectations.WriteString(formatExpectation(policy, job.JobID, job.Answers))
		}
	}
	return formatComment("", "The worked solution. Times are in seconds.") +
		e.formatScenario(": the answers", expectations.String()), nil
}

func (e *Exercise) formatPolicyComment(policy policies.ConfiguredPolicy) string {
	comment := formatComment("  ", policy.String()+": "+policy.Spec.Summary)
	if parameters := e.Template().FormatParameters(policy); parameters != "" {
		comment += formatComment("  ", "("+parameters+")")
	}
	return comment
}

// formatScenario returns the TOML document, with one job on each line and expectations as the body of its expect array.
func (e *Exercise) formatScenario(titleSuffix, expectations string) string {
	configuredPolicies := e.generator.policies
	header := config.Table{
		{Key: "title", Value: config.NewString(e.FormatTitle() + titleSuffix)},
		{Key: "policy", Value: config.NewString(configuredPolicies[len(configuredPolicies)-1].String())},
	}
	exerciseInfo := "{}"
	if e.Student.Variant != "" {
		exerciseInfo = config.Table{
			{Key: "student", Value: config.NewString(e.Student.String())},
			{Key: "variant", Value: config.NewString(e.Student.Variant)},
		}.ConvertToValue().FormatInline()
	}
	document := fmt.Sprintf("\n%sexercise = %s\nmachine = %s\n\njob = [\n%s]\n\nexpect = [%s]\n",
		header.FormatTOML(), exerciseInfo, e.Scenario.Document.Table.Get("machine").FormatInline(),
		formatJobLines(e.Jobs), expectations)
	if files := e.generator.emptyScenario.EmbedPolicyFiles(nil); files != nil {
		document += "\n" + files.FormatTOML()
	}
	return document
}

// formatJobLines returns an inline table for each of jobs, with the numbers of each key right-aligned.
func formatJobLines(jobs []config.Table) string {
	widthByKey := map[string]int{}
	for _, field := range slices.Concat(jobs...) {
		widthByKey[field.Key] = max(widthByKey[field.Key], len(field.Value.Text))
	}
	var lines strings.Builder
	for _, job := range jobs {
		paddedJob := slices.Clone(job)
		for i, field := range job {
			if field.Value.Kind == config.Literal {
				paddedJob[i].Value.Text = fmt.Sprintf("%*s", widthByKey[field.Key], field.Value.Text)
			}
		}
		lines.WriteString("  " + paddedJob.ConvertToValue().FormatInline() + ",\n")
	}
	return lines.String()
}

// formatExpectation returns one line of the expect array.
func formatExpectation(policy policies.ConfiguredPolicy, jobID string, answers config.Table) string {
	expectEntry := config.Table{
		{Key: "policy", Value: config.NewString(policy.String())},
		{Key: "job", Value: config.NewString(jobID)},
	}
	return "  " + append(expectEntry, answers...).ConvertToValue().FormatInline() + ",\n"
}

// formatComment returns lines as a TOML comment, each after indent.
func formatComment(indent string, lines ...string) string {
	var comment strings.Builder
	for _, line := range lines {
		comment.WriteString(strings.TrimRight(indent+"# "+format.SanitizeText(line), " ") + "\n")
	}
	return comment.String()
}
