package export

import (
	"context"
	"fmt"
	"io"
	"strings"

	"schedlab/scenarios/config"
	"schedlab/scenarios/exercise"
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/ui/export/internal/svg"
)

// printedChartWidth is approximately the width of a printed page within its margins.
const printedChartWidth = 760

// An exercisePage is the data of the template "exercise". The page of a question sheet contains no answers, events or
// schedule.
type exercisePage struct {
	Title, Student, Prompt, Machine string
	IsKey                           bool
	Rules                           []string
	// JobRows has a row for each job key, beginning with the key.
	JobRows  [][]string
	Sections []policySection
}

// A policySection is the section of an exercisePage for one policy.
type policySection struct {
	Policy, Summary, Parameters string
	// AnswerRows has a row of job IDs, and a row for each answer column. Each row begins with its heading.
	AnswerRows [][]string
	Chart      figure
	EventLines []string
}

// WriteExerciseHTML writes a printable document in which each of exercises begins on a new page. If isKey is set, the
// document contains the answers and the Gantt charts; otherwise it contains empty tables and grids.
func WriteExerciseHTML(ctx context.Context, w io.Writer, isKey bool, exercises ...*exercise.Exercise) error {
	var pages []exercisePage
	for _, studentExercise := range exercises {
		page, err := buildExercisePage(ctx, studentExercise, isKey)
		if err != nil {
			return err
		}
		pages = append(pages, page)
	}
	return loadPageTemplates().ExecuteTemplate(w, "exercises", pages)
}

func buildExercisePage(ctx context.Context, studentExercise *exercise.Exercise, isKey bool) (exercisePage, error) {
	page := exercisePage{
		Title: studentExercise.FormatTitle(), Student: studentExercise.Student.String(),
		Prompt: studentExercise.Template().Prompt,
		IsKey:  isKey, Rules: studentExercise.ListRules(), JobRows: transposeJobs(studentExercise.Jobs),
	}
	solutions, err := studentExercise.Solve(ctx)
	if err != nil {
		return page, err
	}
	grid := newTimeGrid(studentExercise.Template().TimeResolution, solutions)
	for _, solution := range solutions {
		run, err := solution.Scenario.StartRun(nil)
		if err != nil {
			return page, err
		}
		recordedRun := newRunInfo(run)
		page.Machine = describeMachine(&recordedRun.layout)
		section := newPolicySection(studentExercise.Template(), solution, isKey)
		if isKey {
			section.Chart, err = grid.renderSchedule(ctx, recordedRun)
		} else {
			section.Chart = grid.renderEmptyGrid(recordedRun)
		}
		if err != nil {
			return page, err
		}
		page.Sections = append(page.Sections, section)
	}
	return page, nil
}

func newPolicySection(template *exercise.Template, solution exercise.Solution, isKey bool) policySection {
	policy := solution.Scenario.Policy
	section := policySection{
		Policy: policy.String(), Summary: policy.Spec.Summary, Parameters: template.FormatParameters(policy),
	}
	rows := [][]string{{"job"}}
	for _, column := range template.AnswerColumns {
		rows = append(rows, []string{column.Heading})
	}
	for _, job := range solution.Jobs {
		rows[0] = append(rows[0], job.JobID)
		for i, answer := range job.Answers {
			var cell string
			if isKey {
				cell = answer.Value.Text
			}
			rows[1+i] = append(rows[1+i], cell)
		}
		if isKey {
			section.EventLines = append(section.EventLines, job.EventLines...)
		}
	}
	section.AnswerRows = rows
	return section
}

// transposeJobs returns a row for each key of jobs: the key, followed by its value in each job.
func transposeJobs(jobs []config.Table) [][]string {
	var rows [][]string
	for _, field := range jobs[0] {
		row := []string{field.Key}
		for _, job := range jobs {
			row = append(row, strings.Trim(job.Get(field.Key).FormatInline(), "[]"))
		}
		rows = append(rows, row)
	}
	rows[0][0] = "job"
	return rows
}

// describeMachine returns "4 nodes", or "2 nodes, each with 4 CPUs, 8G".
func describeMachine(layout *sim.Layout) string {
	description := format.FormatCount(layout.Capacity(), layout.Unit)
	if len(layout.Resources) > 0 {
		description += ", each with " + layout.FormatAmounts(layout.GetCapacities(0))
	}
	return description
}

// A timeGrid is the time axis of all the charts of one exercise.
type timeGrid struct{ step, endTime sim.Time }

// newTimeGrid returns a grid of at most maxColumnCount multiples of resolution. Its length is the same for all
// solutions, and is rounded up beyond the longest, so that an empty grid does not reveal a makespan.
func newTimeGrid(resolution sim.Time, solutions []exercise.Solution) timeGrid {
	const maxColumnCount, columnsPerGroup = 50, 10
	var makespan sim.Time
	for _, solution := range solutions {
		makespan = max(makespan, solution.EndTime)
	}
	step := (makespan + 1).RoundUp(maxColumnCount*resolution) / maxColumnCount
	return timeGrid{step: step, endTime: (makespan + 1).RoundUp(columnsPerGroup * step)}
}

// buildAxis returns an axis with a tick at each step, and a label at as many ticks as fit width.
func (g timeGrid) buildAxis(width svg.Px) svg.Axis {
	axis := svg.Axis{Max: float64(g.endTime)}
	columnWidth := width * svg.Px(g.step) / svg.Px(g.endTime)
	labelWidth := svg.MeasureText(fmt.Sprint(g.endTime.Seconds())) + 4
	labelStep := g.step * sim.Time(max(roundUpStep(float64(labelWidth/columnWidth)), 1))
	for tickTime := sim.Time(0); tickTime <= g.endTime; tickTime += g.step {
		tick := svg.Tick{Value: float64(tickTime)}
		if tickTime%labelStep == 0 {
			tick.Label = fmt.Sprint(tickTime.Seconds())
		}
		axis.Ticks = append(axis.Ticks, tick)
	}
	return axis
}

// newFigure returns the figure of panel, with the axis of g.
func (g timeGrid) newFigure(panel *ganttPanel) *ganttFigure {
	ganttFigure := newGanttFigure(1, panel)
	ganttFigure.columnWidth = printedChartWidth
	ganttFigure.area = alignGanttCharts(panel.charts, printedChartWidth)
	ganttFigure.area.XAxis = g.buildAxis(ganttFigure.area.Width())
	return ganttFigure
}

// renderSchedule simulates recordedRun, and returns its Gantt chart.
func (g timeGrid) renderSchedule(ctx context.Context, recordedRun runInfo) (figure, error) {
	panel := newGanttPanel(recordedRun, 1, ChartOptions{Until: sim.Never})
	if err := recordRun(ctx, recordedRun.run, sim.Never, panel.MultiSink, nil); err != nil {
		return figure{}, err
	}
	return renderFigure("Gantt chart", printedChartWidth, func(canvas *svg.Canvas) {
		g.newFigure(panel).drawPanels(canvas, 4)
	}), nil
}

// renderEmptyGrid returns the axes of renderSchedule, with a row for each lane or for each unit of a resource.
func (g timeGrid) renderEmptyGrid(recordedRun runInfo) figure {
	const gridColor, chartGap, maxRowHeight = "#b9bfc9", 26, 30
	panel := newGanttPanel(recordedRun, 1, ChartOptions{Until: sim.Never})
	area := g.newFigure(panel).area
	return renderFigure("Empty grid", printedChartWidth, func(canvas *svg.Canvas) {
		topY := svg.Px(4)
		for _, chart := range panel.charts {
			chartArea := area
			chartArea.Top = chart.drawCaption(canvas, area, topY)
			rowCount := recordedRun.layout.Lanes * exercise.CountRowsPerLane(chart.resource)
			chartArea.Bottom = chartArea.Top + min(chart.computeHeight(), svg.Px(rowCount*maxRowHeight))
			for _, tick := range area.XAxis.Ticks {
				x := area.ValueToX(tick.Value)
				canvas.DrawLine(x, chartArea.Top, x, chartArea.Bottom, gridColor)
			}
			for rowIndex := range rowCount {
				y := chartArea.Top + chartArea.Height()*svg.Px(rowIndex)/svg.Px(rowCount)
				canvas.DrawLine(area.Left, y, area.Right, y, gridColor)
			}
			chart.drawLaneBoundaries(canvas, chartArea)
			chart.drawLaneAxis(canvas, chartArea)
			canvas.DrawXAxis(chartArea)
			topY = chartArea.Bottom + chartGap
		}
		canvas.Height = topY
	})
}
