package starlark

import (
	"slices"

	"go.starlark.net/syntax"
)

// listReadParamNames returns the sorted keys of params that file reads. It returns nil if file uses params in any way
// other than params["key"], params.get("key") or "key" in params, because it may then read any key.
func listReadParamNames(file *syntax.File) []string {
	paramNames := []string{}
	referenceCount := 0
	syntax.Walk(file, func(node syntax.Node) bool {
		if isIdentifier(node, "params") {
			referenceCount++
		}
		if key, isLiteral := findParamKey(node).(*syntax.Literal); isLiteral && key.Token == syntax.STRING {
			paramNames = append(paramNames, key.Value.(string))
		}
		return true
	})
	if len(paramNames) < referenceCount {
		return nil
	}
	slices.Sort(paramNames)
	return slices.Compact(paramNames)
}

// findParamKey returns the key if node looks up one key in params, and otherwise nil.
func findParamKey(node syntax.Node) syntax.Expr {
	switch node := node.(type) {
	case *syntax.IndexExpr:
		if isIdentifier(node.X, "params") {
			return node.Y
		}
	case *syntax.BinaryExpr:
		if (node.Op == syntax.IN || node.Op == syntax.NOT_IN) && isIdentifier(node.Y, "params") {
			return node.X
		}
	case *syntax.CallExpr:
		method, isMethod := node.Fn.(*syntax.DotExpr)
		if isMethod && isIdentifier(method.X, "params") && method.Name.Name == "get" && len(node.Args) > 0 {
			return node.Args[0]
		}
	}
	return nil
}

func isIdentifier(node syntax.Node, name string) bool {
	identifier, isIdent := node.(*syntax.Ident)
	return isIdent && identifier.Name == name
}
