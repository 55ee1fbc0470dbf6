package starlark

import (
	"fmt"
	"maps"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"schedlab/internal/sandbox"
	"schedlab/policies/binding"
)

// s.queue is a list, so reading it copies the whole queue. optimizeQueueAccesses rewrites the accesses that cannot
// retain or modify that list, so that a pass costs only the jobs that it examines:
//
//	len(s.queue), s.queue[i], s.queue[i:j], not s.queue    $view ^ s  replaces s.queue
//	for job in s.queue:                                    $scan1 = $scan ^ s; for job in $scan1:
//	    if s.fits(job): …                                      if s.fits(job): …
//	    elif not blocked: …                                    elif not blocked: …
//	                                                           else: $skip ^ $scan1
//
// $skip is inserted where an iteration has had no effect, and has read job only in a call of s.fits that was false.
// Each following job that does not fit would execute the same path, so the scan advances to the next one that fits.
// An operator is cheaper than a call, and a script cannot refer to these names.
const (
	viewOperatorName = "$view"
	scanOperatorName = "$scan"
	skipOperatorName = "$skip"
	// This variant keeps the last job, which is the value of the loop variable after the loop.
	skipToLastOperatorName = "$skipToLast"
)

var queueOperators = starlark.StringDict{
	viewOperatorName:       newOperator(viewQueue),
	scanOperatorName:       newOperator(scanQueue),
	skipOperatorName:       newSkipOperator(false),
	skipToLastOperatorName: newSkipOperator(true),
}

// An operator evaluates `operator ^ operand` to the result of evaluateOperand.
type operator struct {
	sandbox.OpaqueValue
	evaluateOperand func(operand starlark.Value) (starlark.Value, error)
}

func newOperator(evaluateOperand func(starlark.Value) (starlark.Value, error)) *operator {
	return &operator{"operator", evaluateOperand}
}

func (o *operator) Binary(_ syntax.Token, operand starlark.Value, _ starlark.Side) (starlark.Value, error) {
	return o.evaluateOperand(operand)
}

func viewQueue(receiver starlark.Value) (starlark.Value, error) {
	if viewer, isViewer := receiver.(binding.QueueViewer); isViewer {
		return viewer.ViewQueue(), nil
	}
	return nil, fmt.Errorf("%s has no .queue field or method", receiver.Type())
}

func scanQueue(receiver starlark.Value) (starlark.Value, error) {
	if scanner, isScanner := receiver.(binding.QueueScanner); isScanner {
		return scanner.ScanQueue(), nil
	}
	return viewQueue(receiver)
}

func newSkipOperator(keepsLastJob bool) *operator {
	return newOperator(func(iterable starlark.Value) (starlark.Value, error) {
		if scan, isScan := iterable.(*binding.QueueScan); isScan {
			scan.SkipNonFittingJobs(keepsLastJob)
		}
		return starlark.None, nil
	})
}

// An optimizer rewrites the nodes of one file.
type optimizer struct {
	// isLenBuiltin is set if the file uses the name len only in calls, and so does not bind it.
	isLenBuiltin bool
	scanCount    int
	// function is the top-level function whose loops are being rewritten.
	function syntax.Stmt
}

// optimizeQueueAccesses rewrites file in place, and adds the operators that the rewritten file uses to predeclared.
func optimizeQueueAccesses(file *syntax.File, predeclared starlark.StringDict) {
	referenceCount, callCount := 0, 0
	syntax.Walk(file, func(node syntax.Node) bool {
		if isIdentifier(node, "len") {
			referenceCount++
		} else if call, isCall := node.(*syntax.CallExpr); isCall && isIdentifier(call.Fn, "len") {
			callCount++
		}
		return true
	})
	fileOptimizer := &optimizer{isLenBuiltin: referenceCount == callCount}
	for i, statement := range file.Stmts {
		if _, isFunction := statement.(*syntax.DefStmt); isFunction {
			fileOptimizer.function = statement
			sandbox.RewriteBlock(file.Stmts[i:i+1], fileOptimizer.rewriteLoop)
		}
	}
	sandbox.RewriteBlock(file.Stmts, fileOptimizer.rewriteAccess)
	maps.Copy(predeclared, queueOperators)
}

// findQueueReceiver returns s if expr is s.queue, for any identifier s, and otherwise nil.
func findQueueReceiver(expr syntax.Expr) *syntax.Ident {
	if attribute, isAttribute := expr.(*syntax.DotExpr); isAttribute && attribute.Name.Name == "queue" {
		receiver, _ := attribute.X.(*syntax.Ident)
		return receiver
	}
	return nil
}

func applyOperator(operatorName string, operand *syntax.Ident) syntax.Expr {
	operatorIdentifier := &syntax.Ident{NamePos: operand.NamePos, Name: operatorName}
	return &syntax.BinaryExpr{X: operatorIdentifier, OpPos: operand.NamePos, Op: syntax.CIRCUMFLEX, Y: operand}
}

// replaceWithView returns `$view ^ s` if expr is s.queue, and otherwise expr.
func replaceWithView(expr syntax.Expr) syntax.Expr {
	if receiver := findQueueReceiver(expr); receiver != nil {
		return applyOperator(viewOperatorName, receiver)
	}
	return expr
}

// restoreTarget reverts replaceWithView in the target of an assignment, because s.queue[i] = job requires the list.
func restoreTarget(target syntax.Expr) {
	syntax.Walk(target, func(node syntax.Node) bool {
		if indexExpr, isIndex := node.(*syntax.IndexExpr); isIndex {
			if view, isBinary := indexExpr.X.(*syntax.BinaryExpr); isBinary && isIdentifier(view.X, viewOperatorName) {
				name := &syntax.Ident{NamePos: view.OpPos, Name: "queue"}
				indexExpr.X = &syntax.DotExpr{X: view.Y, Dot: view.OpPos, NamePos: view.OpPos, Name: name}
			}
		}
		return true
	})
}

func (o *optimizer) rewriteAccess(node syntax.Node) syntax.Node {
	switch node := node.(type) {
	case *syntax.ForStmt:
		restoreTarget(node.Vars)
		node.X = replaceWithView(node.X)
	case *syntax.ForClause:
		restoreTarget(node.Vars)
		node.X = replaceWithView(node.X)
	case *syntax.AssignStmt:
		restoreTarget(node.LHS)
	case *syntax.IndexExpr:
		node.X = replaceWithView(node.X)
	case *syntax.SliceExpr:
		node.X = replaceWithView(node.X)
	case *syntax.IfStmt:
		node.Cond = replaceWithView(node.Cond)
	case *syntax.UnaryExpr:
		if node.Op == syntax.NOT {
			node.X = replaceWithView(node.X)
		}
	case *syntax.CallExpr:
		if o.isLenCall(node) {
			node.Args[0] = replaceWithView(node.Args[0])
		}
	}
	return node
}

func (o *optimizer) isLenCall(call *syntax.CallExpr) bool {
	return o.isLenBuiltin && isIdentifier(call.Fn, "len") && len(call.Args) == 1
}

// rewriteLoop converts a loop over s.queue to a scan, if it has a path on which it can skip jobs.
func (o *optimizer) rewriteLoop(node syntax.Node) syntax.Node {
	loop, isLoop := node.(*syntax.ForStmt)
	if !isLoop {
		return node
	}
	receiver := findQueueReceiver(loop.X)
	jobVariable, isSingleVariable := loop.Vars.(*syntax.Ident)
	if receiver == nil || !isSingleVariable || receiver.Name == jobVariable.Name {
		return node
	}
	o.scanCount++
	analysis := &loopAnalysis{
		optimizer: o, receiver: receiver, jobName: jobVariable.Name,
		scanName: fmt.Sprint(scanOperatorName, o.scanCount),
	}
	analysis.operatorName = skipToLastOperatorName
	if o.isLocalToLoop(jobVariable.Name, loop) {
		analysis.operatorName = skipOperatorName
	}
	loop.Body = analysis.insertSkips(loop.Body, true)
	if !analysis.hasSkip {
		return node
	}
	loop.X = analysis.newScanIdentifier()
	assignment := &syntax.AssignStmt{
		OpPos: loop.For, Op: syntax.EQ, LHS: analysis.newScanIdentifier(),
		RHS: applyOperator(scanOperatorName, receiver),
	}
	// The if statement only groups the two statements into one node.
	alwaysTrue := &syntax.Literal{Token: syntax.INT, TokenPos: loop.For, Raw: "1", Value: int64(1)}
	return &syntax.IfStmt{If: loop.For, Cond: alwaysTrue, True: []syntax.Stmt{assignment, loop}}
}

// isLocalToLoop reports whether the variable name cannot be read after loop, directly or by a closure.
func (o *optimizer) isLocalToLoop(name string, loop *syntax.ForStmt) bool {
	isLocal := true
	syntax.Walk(o.function, func(node syntax.Node) bool {
		isLocal = isLocal && !isIdentifier(node, name)
		return node != syntax.Node(loop)
	})
	syntax.Walk(loop, func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.LambdaExpr, *syntax.DefStmt:
			isLocal = false
		}
		return true
	})
	return isLocal
}

// A loopAnalysis finds the paths without effect in the body of `for job in s.queue`.
type loopAnalysis struct {
	optimizer         *optimizer
	receiver          *syntax.Ident
	jobName, scanName string
	// operatorName is the variant of $skip to insert.
	operatorName string
	hasSkip      bool
}

func (a *loopAnalysis) newScanIdentifier() *syntax.Ident {
	return &syntax.Ident{NamePos: a.receiver.NamePos, Name: a.scanName}
}

// insertSkips returns block with $skip on each path that ends the iteration without an effect. The iteration must have
// no effect before block. isTail is set if the end of block is the end of the iteration.
func (a *loopAnalysis) insertSkips(block []syntax.Stmt, isTail bool) []syntax.Stmt {
	if len(block) == 0 {
		if isTail {
			return a.prependSkip(nil)
		}
		return nil
	}
	isTail = isTail && len(block) == 1
	switch statement := block[0].(type) {
	case *syntax.BranchStmt:
		if statement.Token == syntax.CONTINUE || statement.Token == syntax.PASS && isTail {
			return a.prependSkip(block)
		}
	case *syntax.IfStmt:
		negation, isUnary := statement.Cond.(*syntax.UnaryExpr)
		isInvariant := a.isInvariant(statement.Cond)
		if isInvariant || isUnary && negation.Op == syntax.NOT && a.isFitTest(negation.X) {
			statement.True = a.insertSkips(statement.True, isTail)
		}
		if isInvariant || a.isFitTest(statement.Cond) {
			statement.False = a.insertSkips(statement.False, isTail)
		}
	}
	return block
}

func (a *loopAnalysis) prependSkip(block []syntax.Stmt) []syntax.Stmt {
	a.hasSkip = true
	skipStatement := &syntax.ExprStmt{X: applyOperator(a.operatorName, a.newScanIdentifier())}
	return append([]syntax.Stmt{skipStatement}, block...)
}

// isFitTest reports whether expr is s.fits(job).
func (a *loopAnalysis) isFitTest(expr syntax.Expr) bool {
	call, isCall := expr.(*syntax.CallExpr)
	if !isCall || len(call.Args) != 1 || !isIdentifier(call.Args[0], a.jobName) {
		return false
	}
	method, isMethod := call.Fn.(*syntax.DotExpr)
	return isMethod && method.Name.Name == "fits" && isIdentifier(method.X, a.receiver.Name)
}

// isInvariant reports whether expr has no effect, and does not depend on the loop variable.
func (a *loopAnalysis) isInvariant(expr syntax.Expr) bool {
	isInvariant := true
	syntax.Walk(expr, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if isCall && !a.optimizer.isLenCall(call) || isIdentifier(node, a.jobName) {
			isInvariant = false
		}
		return isInvariant
	})
	return isInvariant
}
