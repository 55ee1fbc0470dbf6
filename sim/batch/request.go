package batch

import (
	"fmt"
	"strconv"
	"strings"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/format"
)

// A Request is a number of nodes, some of which may be required to have specific types.
type Request struct {
	Nodes int
	// CountByType, if not nil, is the required number of nodes of each of Config.Types.
	CountByType []int
}

// ParseRequest parses a node count with optional type names: "8", "8W", "72T8W" or "8W10".
func (c *Config) ParseRequest(requestText string) (Request, error) {
	var request Request
	for remainingText := strings.Join(strings.Fields(requestText), ""); remainingText != ""; {
		suffix := strings.TrimLeft(remainingText, "0123456789")
		nodeCount, err := strconv.Atoi(remainingText[:len(remainingText)-len(suffix)])
		if err != nil || request.Nodes+nodeCount > sim.MaxNodes || nodeCount > sim.MaxNodes {
			return Request{}, fmt.Errorf("%q is not a number of nodes from 1 to %s, or a request like 72T8W",
				requestText, format.GroupThousands(sim.MaxNodes))
		}
		request.Nodes += nodeCount
		if suffix == "" {
			break
		}
		nodeType := c.matchTypePrefix(suffix)
		if nodeType == profile.AnyType {
			return Request{}, fmt.Errorf("%q requests an unknown node type at %q (%s)",
				requestText, suffix, c.formatTypeNames())
		}
		if request.CountByType == nil {
			request.CountByType = make([]int, len(c.Types))
		}
		request.CountByType[nodeType] += nodeCount
		remainingText = suffix[len(c.Types[nodeType].Name):]
	}
	if request.Nodes == 0 {
		return Request{}, fmt.Errorf("%q requests no nodes; the minimum is 1", requestText)
	}
	return request, nil
}

// matchTypePrefix returns the node type with the longest name that is a prefix of requestSuffix, or profile.AnyType.
func (c *Config) matchTypePrefix(requestSuffix string) int {
	matchedType := profile.AnyType
	for i, nodeType := range c.Types {
		typeName := nodeType.Name
		isPrefix := len(typeName) <= len(requestSuffix) && strings.EqualFold(requestSuffix[:len(typeName)], typeName)
		if isPrefix && (matchedType == profile.AnyType || len(typeName) > len(c.Types[matchedType].Name)) {
			matchedType = i
		}
	}
	return matchedType
}

func (c *Config) formatTypeNames() string {
	if len(c.Types) == 0 {
		return "this machine has no [[machine.type]]"
	}
	var typeNames []string
	for _, nodeType := range c.Types {
		typeNames = append(typeNames, nodeType.Name)
	}
	return "this machine has " + strings.Join(typeNames, ", ")
}

// formatRequest returns "8 nodes" or "72 T and 8 W".
func (c *Config) formatRequest(request Request) string {
	var terms []string
	untypedCount := request.Nodes
	for nodeType, nodeCount := range request.CountByType {
		untypedCount -= nodeCount
		if nodeCount > 0 {
			terms = append(terms, c.labelCount(nodeCount, nodeType).String())
		}
	}
	if terms == nil {
		return c.labelCount(untypedCount, profile.AnyType).String()
	}
	if untypedCount > 0 {
		terms = append(terms, format.GroupThousands(untypedCount)+" of any type")
	}
	return format.JoinList(terms)
}
