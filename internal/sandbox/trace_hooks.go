package sandbox

import (
	"strconv"

	"go.starlark.net/syntax"
)

// The interpreter has no line hook, so a TracedInstance executes a rewritten copy of the script:
//
//	def f():                  def f():
//	    x = 1          →          for $frame in $scope:
//	    return x                      $statement ^ 2; x = 1
//	                                  $statement ^ 3; return $return ^ x
//
// The hooks are operators, which cost no steps. The interpreter closes the iterator of $scope before it discards the
// frame, so the local variables are still readable after an error.
const (
	hiddenNamePrefix  = "$"
	statementHookName = "$statement"
	lambdaHookName    = "$lambda"
	returnHookName    = "$return"
	scopeHookName     = "$scope"
	frameVariableName = "$frame"
)

// A sourceRange is the open interval between two positions.
type sourceRange struct{ start, end syntax.Position }

func (r sourceRange) containsPosition(position syntax.Position) bool {
	isBefore := func(a, b syntax.Position) bool { return a.Line < b.Line || a.Line == b.Line && a.Col < b.Col }
	return isBefore(r.start, position) && isBefore(position, r.end)
}

// A hookInserter rewrites the functions of a file, and records the positions that a TracedInstance requires.
type hookInserter struct {
	statementLines, lambdaLines map[int]bool
	// comprehensions lists inner comprehensions before their enclosing comprehensions.
	comprehensions []sourceRange
}

func insertHooks(file *syntax.File) *hookInserter {
	inserter := &hookInserter{statementLines: map[int]bool{}, lambdaLines: map[int]bool{}}
	RewriteBlock(file.Stmts, inserter.rewriteNode)
	return inserter
}

func (h *hookInserter) rewriteNode(node syntax.Node) syntax.Node {
	switch typedNode := node.(type) {
	case *syntax.Comprehension:
		h.comprehensions = append(h.comprehensions, sourceRange{typedNode.Lbrack, typedNode.Rbrack})
	case *syntax.DefStmt:
		body := append(h.rewriteStatements(typedNode.Body, 0), rewriteReturn(&syntax.ReturnStmt{Return: typedNode.Def}))
		typedNode.Body = []syntax.Stmt{&syntax.ForStmt{
			For: typedNode.Def, Vars: newIdentifier(frameVariableName, typedNode.Def),
			X:    newIdentifier(scopeHookName, typedNode.Def),
			Body: body,
		}}
	case *syntax.LambdaExpr:
		h.lambdaLines[int(typedNode.Lambda.Line)] = true
		typedNode.Body = wrapLambdaBody(typedNode.Body, typedNode.Lambda)
	}
	return node
}

// wrapLambdaBody returns `[$lambda ^ LINE or $return ^ body for $frame in $scope][0]`.
func wrapLambdaBody(body syntax.Expr, position syntax.Position) syntax.Expr {
	comprehension := &syntax.Comprehension{
		Lbrack: position, Rbrack: position,
		Body: precedeWithHook(lambdaHookName, position, wrapInMeter(returnHookName, body)),
		Clauses: []syntax.Node{&syntax.ForClause{
			For: position, In: position,
			Vars: newIdentifier(frameVariableName, position), X: newIdentifier(scopeHookName, position),
		}},
	}
	return &syntax.IndexExpr{X: comprehension, Lbrack: position, Y: newIntLiteral(0, position), Rbrack: position}
}

// rewriteStatements inserts a hook before the first statement of each line of block, except on previousLine.
func (h *hookInserter) rewriteStatements(block []syntax.Stmt, previousLine int32) (rewrittenBlock []syntax.Stmt) {
	for _, statement := range block {
		position := syntax.Start(statement)
		needsHook := position.Line != previousLine
		previousLine = position.Line
		switch typedStatement := statement.(type) {
		case *syntax.ExprStmt:
			if _, isDocstring := typedStatement.X.(*syntax.Literal); isDocstring {
				continue
			}
		case *syntax.IfStmt:
			typedStatement.True, typedStatement.False = h.rewriteStatements(typedStatement.True, position.Line),
				h.rewriteStatements(typedStatement.False, position.Line)
		case *syntax.ForStmt:
			iterationHook := &syntax.ExprStmt{X: newLineHook(statementHookName, position)}
			typedStatement.Body = append([]syntax.Stmt{iterationHook},
				h.rewriteStatements(typedStatement.Body, position.Line)...)
		case *syntax.WhileStmt:
			typedStatement.Cond = precedeWithHook(statementHookName, position, typedStatement.Cond)
			typedStatement.Body = h.rewriteStatements(typedStatement.Body, position.Line)
			needsHook = false
		case *syntax.ReturnStmt:
			rewriteReturn(typedStatement)
		}
		h.statementLines[int(position.Line)] = true
		if needsHook {
			rewrittenBlock = append(rewrittenBlock, &syntax.ExprStmt{X: newLineHook(statementHookName, position)})
		}
		rewrittenBlock = append(rewrittenBlock, statement)
	}
	return rewrittenBlock
}

func rewriteReturn(statement *syntax.ReturnStmt) *syntax.ReturnStmt {
	if statement.Result == nil {
		statement.Result = newIdentifier("None", statement.Return)
	}
	statement.Result = wrapInMeter(returnHookName, statement.Result)
	return statement
}

// newLineHook returns `hookName ^ LINE`, which evaluates to None.
func newLineHook(hookName string, position syntax.Position) syntax.Expr {
	return wrapInMeter(hookName, newIntLiteral(int64(position.Line), position))
}

// precedeWithHook returns `hookName ^ LINE or expr`.
func precedeWithHook(hookName string, position syntax.Position, expr syntax.Expr) syntax.Expr {
	return &syntax.BinaryExpr{X: newLineHook(hookName, position), OpPos: position, Op: syntax.OR, Y: expr}
}

func newIdentifier(name string, position syntax.Position) *syntax.Ident {
	return &syntax.Ident{NamePos: position, Name: name}
}

func newIntLiteral(number int64, position syntax.Position) *syntax.Literal {
	return &syntax.Literal{Token: syntax.INT, TokenPos: position, Raw: strconv.FormatInt(number, 10), Value: number}
}
