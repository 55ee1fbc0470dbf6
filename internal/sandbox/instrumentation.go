package sandbox

import (
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// The interpreter counts `[0] * n` and `list(range(n))` as a constant number of steps. So Compile rewrites each
// expression whose value can be large to `meter ^ expression`, which charges for its size. An operator is much cheaper
// than a call. The meters' names are not valid identifiers, so a program cannot refer to them.
const (
	bulkMeterName    = "$bulk"
	operandMeterName = "$operand"
	// These meters check a value before the interpreter hashes, compares, searches or formats it, or calls it.
	hashMeterName    = "$hash"
	compareMeterName = "$compare"
	searchMeterName  = "$search"
	formatMeterName  = "$format"
	methodMeterName  = "$method"
)

// mutableAttribute is the only attribute of a host value whose content a script can set.
const mutableAttribute = "memory"

func (in *Instance) buildMeters() starlark.StringDict {
	newCheckMeter := func(checkValue func(starlark.Value) error) *valueMeter {
		return newValueMeter(func(value starlark.Value) (starlark.Value, error) { return value, checkValue(value) })
	}
	return starlark.StringDict{
		operandMeterName: &operandMeter{OpaqueValue: "meter", instance: in},
		bulkMeterName: newValueMeter(func(value starlark.Value) (starlark.Value, error) {
			return value, in.ChargeSteps(computeBulkCost(value))
		}),
		hashMeterName:    newCheckMeter(func(value starlark.Value) error { return checkTraversal(hashing, value) }),
		compareMeterName: newCheckMeter(CheckComparison),
		searchMeterName:  newCheckMeter(checkLinearSearch),
		formatMeterName:  newValueMeter(in.chargeFormatOperand),
		methodMeterName:  newValueMeter(in.guardMethod),
	}
}

// isFlat reports whether the value of expr cannot be a deeply nested container, and therefore requires no check.
func isFlat(expr syntax.Expr) bool {
	switch expr := expr.(type) {
	case *syntax.Literal, *syntax.UnaryExpr:
		return true
	case *syntax.DotExpr:
		return expr.Name.Name != mutableAttribute
	case *syntax.ParenExpr:
		return isFlat(expr.X)
	case *syntax.ListExpr:
		return len(expr.List) == 0
	}
	return false
}

// wrapUnlessFlat is wrapInMeter for a meter that only checks nested containers.
func wrapUnlessFlat(meterName string, expr syntax.Expr) syntax.Expr {
	if isFlat(expr) {
		return expr
	}
	return wrapInMeter(meterName, expr)
}

func wrapInMeter(meterName string, expr syntax.Expr) syntax.Expr {
	position := syntax.Start(expr)
	return &syntax.BinaryExpr{
		X:     &syntax.Ident{NamePos: position, Name: meterName},
		OpPos: position,
		Op:    syntax.CIRCUMFLEX,
		Y:     &syntax.ParenExpr{Lparen: position, X: expr, Rparen: position},
	}
}

// instrumentNode returns node with meters around its bulk operations.
func instrumentNode(node syntax.Node) syntax.Node {
	switch typedNode := node.(type) {
	case *syntax.AssignStmt:
		switch typedNode.Op {
		case syntax.PLUS_EQ:
			typedNode.RHS = wrapInMeter(bulkMeterName, typedNode.RHS)
		case syntax.STAR_EQ:
			typedNode.RHS = wrapInMeter(operandMeterName, typedNode.RHS)
		case syntax.PERCENT_EQ:
			typedNode.RHS = wrapUnlessFlat(formatMeterName, typedNode.RHS)
		default:
		}
	case *syntax.BinaryExpr:
		return instrumentBinary(typedNode)
	case *syntax.IndexExpr:
		typedNode.Y = wrapUnlessFlat(hashMeterName, typedNode.Y)
	case *syntax.DictEntry:
		typedNode.Key = wrapUnlessFlat(hashMeterName, typedNode.Key)
	case *syntax.DotExpr:
		if guardsByMethod[typedNode.Name.Name] != nil {
			return wrapInMeter(methodMeterName, typedNode)
		}
	case *syntax.WhileStmt:
		// A bool costs no steps. The meter adds an instruction with a source line to the loop, for the budget error.
		negation := &syntax.UnaryExpr{OpPos: typedNode.While, Op: syntax.NOT, X: typedNode.Cond}
		typedNode.Cond = wrapInMeter(bulkMeterName,
			&syntax.UnaryExpr{OpPos: typedNode.While, Op: syntax.NOT, X: negation})
	case *syntax.DictExpr, *syntax.SliceExpr:
		return wrapInMeter(bulkMeterName, typedNode.(syntax.Expr))
	case *syntax.CallExpr:
		for _, arg := range typedNode.Args {
			varargs, ok := arg.(*syntax.UnaryExpr)
			if ok && (varargs.Op == syntax.STAR || varargs.Op == syntax.STARSTAR) {
				varargs.X = wrapInMeter(bulkMeterName, varargs.X)
			}
		}
	}
	return node
}

func instrumentBinary(typedNode *syntax.BinaryExpr) syntax.Expr {
	switch typedNode.Op {
	case syntax.PLUS, syntax.STAR:
		typedNode.Y = wrapInMeter(operandMeterName, typedNode.Y)
	case syntax.PERCENT:
		typedNode.Y = wrapUnlessFlat(formatMeterName, typedNode.Y)
		return wrapInMeter(bulkMeterName, typedNode)
	case syntax.PIPE:
		return wrapInMeter(bulkMeterName, typedNode)
	case syntax.EQL, syntax.NEQ, syntax.LT, syntax.LE, syntax.GT, syntax.GE:
		// A comparison visits at most the elements of the smaller operand.
		if !isFlat(typedNode.X) {
			typedNode.Y = wrapUnlessFlat(compareMeterName, typedNode.Y)
		}
	case syntax.IN, syntax.NOT_IN:
		if !isFlat(typedNode.X) {
			typedNode.X, typedNode.Y = wrapInMeter(hashMeterName, typedNode.X),
				wrapUnlessFlat(searchMeterName, typedNode.Y)
		}
	default:
	}
	return typedNode
}

// A valueMeter evaluates `meter ^ value` to the result of meterValue.
type valueMeter struct {
	OpaqueValue
	meterValue func(starlark.Value) (starlark.Value, error)
}

func newValueMeter(meterValue func(starlark.Value) (starlark.Value, error)) *valueMeter {
	return &valueMeter{OpaqueValue: "meter", meterValue: meterValue}
}

func (m *valueMeter) Binary(_ syntax.Token, value starlark.Value, _ starlark.Side) (starlark.Value, error) {
	return m.meterValue(value)
}

// chargeFormatOperand charges for the right operand of %.
func (in *Instance) chargeFormatOperand(operand starlark.Value) (starlark.Value, error) {
	err := in.chargeTraversal(formatting, operand)
	if dict, ok := operand.(*starlark.Dict); ok {
		return &formatMapping{Dict: dict, instance: in}, err
	}
	return operand, err
}

// A formatMapping charges for each use of a value, because a template can repeat %(key)s.
type formatMapping struct {
	*starlark.Dict
	instance *Instance
}

func (m *formatMapping) Get(key starlark.Value) (value starlark.Value, isFound bool, err error) {
	value, isFound, err = m.Dict.Get(key)
	if isFound && m.instance.chargeTraversal(formatting, value) != nil {
		// The interpreter discards an error of Get. An exhausted budget stops it at its next instruction.
		value, err = starlark.None, m.instance.ChargeSteps(MaxSteps+1)
	}
	return value, isFound, err
}

// An operandMeter replaces the right operand of + or *, so that it can charge for both operands before the operation.
type operandMeter struct {
	OpaqueValue
	instance     *Instance
	rightOperand starlark.Value
}

// Binary is called twice for `left + (meter ^ right)`: first with right, and then with left.
func (m *operandMeter) Binary(op syntax.Token, operand starlark.Value, side starlark.Side) (starlark.Value, error) {
	if side == starlark.Left {
		m.rightOperand = operand
		return m, nil
	}
	stepCost := computeBulkCost(operand) + computeBulkCost(m.rightOperand)
	if op == syntax.STAR {
		stepCost += computeRepetitionCost(operand, m.rightOperand) + computeRepetitionCost(m.rightOperand, operand)
	}
	if err := m.instance.ChargeSteps(stepCost); err != nil {
		return nil, err
	}
	return starlark.Binary(op, operand, m.rightOperand)
}
