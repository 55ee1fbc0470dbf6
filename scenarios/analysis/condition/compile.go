package condition

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"schedlab/internal/sandbox"
	"schedlab/internal/suggest"
	"schedlab/scenarios"
	"schedlab/sim"
)

var comparisonOperators = []syntax.Token{syntax.LT, syntax.LE, syntax.GT, syntax.GE, syntax.EQL, syntax.NEQ}

// compileExpression compiles c.text as the return value of the function entryPointName, and sets c.instance.
func (c *Condition) compileExpression(scenario *scenarios.Scenario) error {
	expression, err := parseExpression(c.sourceText)
	if err != nil {
		return err
	}
	functionSource := fmt.Sprintf("def %s(%s): return 0", entryPointName, strings.Join(stepVariables, ", "))
	syntaxTree, err := sandbox.Parse("condition", functionSource)
	if err != nil {
		return err
	}
	body := syntaxTree.Stmts[0].(*syntax.DefStmt).Body
	body[0] = &syntax.ReturnStmt{Return: syntax.Start(expression), Result: expression}
	sandbox.RewriteBlock(body, func(node syntax.Node) syntax.Node {
		if call, ok := node.(*syntax.CallExpr); ok && err == nil {
			err = c.validateCall(call, scenario)
		}
		return c.rewriteNode(node)
	})
	if err != nil {
		return err
	}
	builtins := c.buildBuiltins()
	program, err := sandbox.Compile(syntaxTree, builtins)
	if err != nil {
		return err
	}
	c.instance, err = program.NewInstance(builtins, nil)
	return err
}

// parseExpression parses expressionText, after expanding the shorthand `waited 1h` to `waited("1h")`.
func parseExpression(expressionText string) (syntax.Expr, error) {
	if argument, ok := strings.CutPrefix(expressionText, "waited "); ok {
		if _, err := sim.ParseTime(argument); err == nil {
			expressionText = "waited(" + syntax.Quote(argument, false) + ")"
		} else if !strings.Contains(argument, "(") {
			return nil, err
		}
	}
	if expressionText == "" {
		return nil, errors.New(
			`the expression is empty: write one such as queued > 10, wait("C") > 60, delayed, idle or waited 1h`)
	}
	expression, err := new(syntax.FileOptions).ParseExpr("condition", expressionText, 0)
	if syntaxErr, ok := errors.AsType[syntax.Error](err); ok {
		// syntax.Error has no error code, so the hint for "=" replaces the parser's message.
		message := strings.Replace(syntaxErr.Msg, "got '=' after expression, want EOF", "to compare, write ==", 1)
		return nil, fmt.Errorf("syntax error at column %d: %s", syntaxErr.Pos.Col, message)
	}
	return expression, err
}

// rewriteNode records identifiers in usedNames, converts the bare name of a function without a parameter into a
// call, and converts a comparison into a call of compareValues.
func (c *Condition) rewriteNode(node syntax.Node) syntax.Node {
	switch node := node.(type) {
	case *syntax.Ident:
		c.usedNames[node.Name] = true
		if function, exists := findFunction(node.Name); exists && function.parameter == "" {
			return &syntax.CallExpr{Fn: node, Lparen: node.NamePos, Rparen: node.NamePos}
		}
	case *syntax.CallExpr:
		// In an explicit call such as idle(policy="fcfs"), undo the conversion of the bare name.
		if implicitCall, ok := node.Fn.(*syntax.CallExpr); ok {
			node.Fn = implicitCall.Fn
		}
	case *syntax.BinaryExpr:
		if slices.Contains(comparisonOperators, node.Op) {
			operator := &syntax.Literal{Token: syntax.INT, TokenPos: node.OpPos, Value: int64(node.Op)}
			return &syntax.CallExpr{
				Fn:     &syntax.Ident{NamePos: node.OpPos, Name: compareBuiltinName},
				Args:   []syntax.Expr{operator, node.X, node.Y},
				Lparen: node.OpPos,
				Rparen: node.OpPos,
			}
		}
	}
	return node
}

// formatLiteral returns the value of expression as text, if it is a string or integer literal.
func formatLiteral(expression syntax.Expr) (literalText string, isLiteral bool) {
	if literal, ok := expression.(*syntax.Literal); ok && literal.Token != syntax.FLOAT {
		return fmt.Sprint(literal.Value), true
	}
	return "", false
}

// validateCall checks the literal policy, metric and job arguments of call against scenario, so that an unknown name
// is reported at compile time. It appends a job argument to jobIDs.
func (c *Condition) validateCall(call *syntax.CallExpr, scenario *scenarios.Scenario) error {
	for _, arg := range call.Args {
		keywordArg, ok := arg.(*syntax.BinaryExpr)
		if !ok || keywordArg.Op != syntax.EQ || keywordArg.X.(*syntax.Ident).Name != "policy" {
			continue
		}
		if policyText, isLiteral := formatLiteral(keywordArg.Y); isLiteral {
			if _, err := c.resolvePolicy(policyText, scenario); err != nil {
				return err
			}
		}
	}
	callee, ok := call.Fn.(*syntax.Ident)
	if !ok || len(call.Args) == 0 {
		return nil
	}
	argument, isLiteral := formatLiteral(call.Args[0])
	if !isLiteral {
		return nil
	}
	function, _ := findFunction(callee.Name)
	switch function.parameter {
	case parameterMetricName:
		run, err := scenario.StartRun(nil)
		// Another policy may define additional metrics, so the name is checked only if there is no policy= argument.
		if err == nil && len(c.policyByText) == 0 {
			_, err = suggest.MatchName("metric", argument, run.Machine.Metrics().Names())
		}
		return err
	case parameterJob:
		if _, exists := scenario.FindJob(argument); !exists {
			return scenario.NewUnknownJobError(argument)
		}
		c.jobIDs = append(c.jobIDs, argument)
	}
	return nil
}
