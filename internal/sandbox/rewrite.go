package sandbox

import (
	"reflect"

	"go.starlark.net/syntax"
)

// RewriteBlock replaces each statement and expression in block with the result of transformNode, in post-order.
func RewriteBlock(block []syntax.Stmt, transformNode func(syntax.Node) syntax.Node) {
	rewriteValue(reflect.ValueOf(block), transformNode)
}

// rewriteValue uses reflection, because syntax.Walk can visit a node but cannot replace it.
func rewriteValue(value reflect.Value, transformNode func(syntax.Node) syntax.Node) {
	switch value.Kind() {
	case reflect.Pointer:
		rewriteValue(value.Elem(), transformNode)
	case reflect.Interface:
		if node, ok := value.Interface().(syntax.Node); ok {
			rewriteValue(value.Elem(), transformNode)
			value.Set(reflect.ValueOf(transformNode(node)))
		}
	case reflect.Slice:
		for i := range value.Len() {
			rewriteValue(value.Index(i), transformNode)
		}
	case reflect.Struct:
		for i := range value.NumField() {
			if value.Field(i).CanSet() {
				rewriteValue(value.Field(i), transformNode)
			}
		}
	default:
	}
}

// HasIdentifier reports whether an expression in file is the identifier name.
func HasIdentifier(file *syntax.File, name string) (isFound bool) {
	RewriteBlock(file.Stmts, func(node syntax.Node) syntax.Node {
		identifier, ok := node.(*syntax.Ident)
		isFound = isFound || ok && identifier.Name == name
		return node
	})
	return isFound
}
