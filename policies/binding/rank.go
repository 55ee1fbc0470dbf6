package binding

import (
	"cmp"
	"math"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"schedlab/internal/sandbox"
	"schedlab/sim"
)

// A ListMapper is a Function that can be applied to a whole list at less cost than that of one Call for each element.
type ListMapper interface {
	// MapList returns the result of the function for each of elements, which is followed by the argument lastArg.
	// listName identifies the list between calls.
	MapList(listName string, elements []starlark.Value, lastArg starlark.Value) ([]starlark.Value, error)
}

type rankedJob[J Object] struct {
	job  J
	rank starlark.Value
}

// computeRanks returns the result of rankFunction for each of jobs, which are the list listName of the scheduler.
func computeRanks(
	rankFunction Function, now sim.Time, listName string, jobs []starlark.Value,
) ([]starlark.Value, error) {
	if mapper, isMapper := rankFunction.(ListMapper); isMapper && len(jobs) > 0 {
		return mapper.MapList(listName, jobs, sandbox.ConvertToSeconds(now))
	}
	ranks := make([]starlark.Value, len(jobs))
	args := starlark.Tuple{nil, sandbox.ConvertToSeconds(now)}
	for i, job := range jobs {
		var err error
		args[0] = job
		if ranks[i], err = rankFunction.Call(args); err != nil {
			return nil, err
		}
	}
	return ranks, nil
}

// sortByRank returns jobs, which have the type J, by the ascending result of rankFunction, and then by breakTie.
func sortByRank[J Object](
	rankFunction Function, now sim.Time, listName string, jobs []starlark.Value, breakTie func(a, b J) int,
) ([]rankedJob[J], error) {
	ranks, err := computeRanks(rankFunction, now, listName, jobs)
	if err != nil {
		return nil, err
	}
	rankedJobs := make([]rankedJob[J], len(jobs))
	for i, rank := range ranks {
		rankedJobs[i] = rankedJob[J]{jobs[i].(J), rank}
		if number, isFloat := rank.(starlark.Float); rank == starlark.None || isFloat && math.IsNaN(float64(number)) {
			return nil, sandbox.NewErrorAt(rankFunction.Position(),
				"rank returns %v for job %s; expected a number, or a tuple of numbers", rank,
				getJobID(rankedJobs[i].job))
		}
	}
	var comparisonErr error
	slices.SortFunc(rankedJobs, func(a, b rankedJob[J]) int {
		comparison, err := compareRanks(a.rank, b.rank)
		if err != nil && comparisonErr == nil {
			comparisonErr = sandbox.NewErrorAt(rankFunction.Position(),
				"the ranks of jobs %s and %s are not comparable: %v", getJobID(a.job), getJobID(b.job), err)
		}
		if comparison != 0 {
			return comparison
		}
		return breakTie(a.job, b.job)
	})
	return rankedJobs, comparisonErr
}

func getJobID(job Object) string {
	idValue, _ := job.Attr("id") // Every job has an id.
	return string(idValue.(starlark.String))
}

func compareRanks(leftRank, rightRank starlark.Value) (int, error) {
	// Two numbers of one type are the common case, and require no dynamic dispatch.
	switch leftNumber := leftRank.(type) {
	case starlark.Float:
		if rightNumber, isFloat := rightRank.(starlark.Float); isFloat {
			return cmp.Compare(leftNumber, rightNumber), nil
		}
	case starlark.Int:
		if _, isInt := rightRank.(starlark.Int); isInt {
			return leftNumber.Cmp(rightRank, 0)
		}
	}
	if isLess, err := starlark.Compare(syntax.LT, leftRank, rightRank); isLess || err != nil {
		return -1, err
	}
	if isGreater, err := starlark.Compare(syntax.GT, leftRank, rightRank); isGreater || err != nil {
		return 1, err
	}
	return 0, nil
}
