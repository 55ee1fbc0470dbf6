package sandbox

import (
	"strings"
	"testing"
	"time"
)

func executeSource(source string) (*Instance, error) {
	file, err := Parse("test.star", source)
	if err != nil {
		return nil, err
	}
	program, err := Compile(file, nil)
	if err != nil {
		return nil, err
	}
	return program.NewInstance(nil, nil)
}

// These values are cheap to build, and too expensive to traverse.
const (
	sharedTuple = "x = ('a' * 64000,)\nfor i in range(60): x = (x, x)\n"
	sharedList  = "x = ['a' * 64000]\nfor i in range(8): x = [x] * 100\n"
	deepList    = "x = []\nfor i in range(20000): x = [x]\n"
	longString  = "x = 'a' * 100000\n"
)

func TestExpensiveBuiltinsAreRejectedBeforeExecution(t *testing.T) {
	const stepLimit, sizeLimit, depthLimit = "20,000,000 steps", "20,000,000 elements", "10,000 levels"
	for _, testCase := range []struct {
		setup, expected string
		statements      []string
	}{
		{sharedTuple, sizeLimit, []string{
			"{x: 1}", "{}[x]", "d = {}; d[x] = 1", "x in {}", "{k: 1 for k in [x]}", "set([x])", "dict([(x, 1)])",
			"{}.get(x)", "{}.pop(x)", "{}.setdefault(x)", "{}.update([[x, 1]])", "set().add(x)", "set().union([x])",
			"getattr({}, 'get')(x)",
		}},
		{sharedList, sizeLimit, []string{
			"x == x", "x < x", "x in [x]", "[x].index(x)", "[x].remove(x)", "sorted([x, x])", "max(x, x)",
			"min([1, 2], key=lambda k: x)", "sorted([1, 2], lambda k: x)", "str(x)", "fail(x)", "'%s' % [x]",
			"'{}'.format(x)", "y = '%s'; y %= [x]",
		}},
		{deepList, depthLimit, []string{"print(x)", "repr(x)", "'%r' % [x]", "pass"}},
		{longString, stepLimit, []string{
			"x.replace('a', x)", "f = x.replace; f('', x)", "x.join(x.elems())", "('{0}' * 100000).format(x)",
			"('%(k)s' * 100000) % {'k': x}", "print(sep=x, *range(100000))", "x.strip('é' * 100000)",
			"int('9' * 1000000)", "[x.upper() for i in range(100000)]", "(x * 190).split('a')",
		}},
		{"", depthLimit, []string{
			"def f():\n  def g(): return g\n  return g\nx = f()", "x = 1" + strings.Repeat("+1", 2*MaxDepth),
		}},
	} {
		for _, statement := range testCase.statements {
			_, err := executeSource(testCase.setup + statement)
			if err == nil || !strings.Contains(err.Error(), testCase.expected) {
				t.Errorf("%.60s: error = %v, expected the limit of %s", statement, err, testCase.expected)
			}
		}
	}
}

func TestGuardsPreserveResults(t *testing.T) {
	const setup = "cycle = [1]; cycle.append(cycle); d = {(1, 2): 'a'}; d.update([('k', cycle)], n=3)\n"
	for expression, expected := range map[string]string{
		"str(cycle)":                                `"[1, [...]]"`,
		"'%(n)d %(k)s' % d":                         `"3 [1, [...]]"`,
		"'%s' % {1: 2}":                             `"{1: 2}"`,
		"d[1, 2] + d.get((1, 2))":                   `"aa"`,
		"sorted([cycle, []], key=len)[0]":           "[]",
		"set([1, 2]).union(range(4))":               "set([1, 2, 0, 3])",
		"'-'.join('a b'.replace('b', 'c').split())": `"a-c"`,
		"(1, 2) not in d or 7 % len(d)":             "1",
	} {
		instance, err := executeSource(setup + "result = " + expression)
		if err != nil || instance.Globals["result"].String() != expected {
			t.Errorf("%s: instance = %v, error = %v; expected %s", expression, instance, err, expected)
		}
	}
}

func TestResourceUsageRejectsTimeAndHeapGrowth(t *testing.T) {
	const baselineBytes = 8 << 30
	var watchdogUsage resourceUsage
	if err := watchdogUsage.recordSample(MaxDuration, baselineBytes); err != nil {
		t.Errorf("usage at the limits: %v", err)
	}
	err := watchdogUsage.recordSample(0, baselineBytes+MaxHeapGrowth+1)
	if err == nil || !strings.Contains(err.Error(), "1 GiB") {
		t.Errorf("error = %v, expected the heap limit", err)
	}
	if err := watchdogUsage.recordSample(time.Millisecond, baselineBytes); err == nil ||
		!strings.Contains(err.Error(), "10s") {
		t.Errorf("error = %v, expected the timeout", err)
	}
}
